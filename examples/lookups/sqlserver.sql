CREATE TABLE dbo.customers (code varchar(10) PRIMARY KEY, name varchar(40) NOT NULL, credit decimal(9, 2) NOT NULL);
CREATE TABLE dbo.orders (
    order_id int PRIMARY KEY,
    customer varchar(10) NOT NULL,
    total    decimal(9, 2) NOT NULL,
    status   int NOT NULL DEFAULT 0
);
CREATE TABLE dbo.outbox (document nvarchar(max) NOT NULL);
GO

INSERT INTO dbo.customers VALUES ('A1', 'Acme', 500);
INSERT INTO dbo.orders (order_id, customer, total) VALUES (1, 'A1', 120.50), (2, 'B2', 9.90);
