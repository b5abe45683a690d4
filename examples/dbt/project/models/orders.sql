select * from (values (1, 'tea', 4), (2, 'tea', 6), (3, 'rice', 9)) as orders (id, product, amount)
