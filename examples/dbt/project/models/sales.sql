select product, sum(amount) as amount from {{ ref('orders') }} group by product
