"""A job that reads one table and writes another. It knows nothing about lineage."""

from pyspark.sql import SparkSession


def run(spark):
    spark.sql("SELECT id, id * 10 AS amount FROM range(4)").write.mode("overwrite").saveAsTable("orders")
    spark.table("orders").groupBy().sum("amount").write.mode("overwrite").saveAsTable("revenue")
    return spark.table("revenue").first()[0]


if __name__ == "__main__":
    with SparkSession.builder.getOrCreate() as session:
        print("revenue:", run(session))
