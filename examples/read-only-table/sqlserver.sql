CREATE TABLE dbo.customers (
    customer_no int NOT NULL PRIMARY KEY,
    name        nvarchar(40) NOT NULL,
    modified_at datetime2 NOT NULL DEFAULT SYSUTCDATETIME()
);
CREATE INDEX customers_by_watermark ON dbo.customers (modified_at, customer_no);
CREATE TABLE dbo.addresses (
    customer_no int NOT NULL REFERENCES dbo.customers (customer_no),
    place       int NOT NULL,
    city        nvarchar(40),
    PRIMARY KEY (customer_no, place)
);
GO

INSERT INTO dbo.customers (customer_no, name) VALUES (1, N'Harbour Supplies'), (2, N'Hill Farm');
INSERT INTO dbo.addresses VALUES (1, 2, N'Tromsø'), (1, 1, N'Bergen');
GO
