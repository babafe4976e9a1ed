CREATE TABLE dbo.orders (
    id       int IDENTITY PRIMARY KEY,
    po       varchar(20) NOT NULL UNIQUE,
    customer nvarchar(60) NOT NULL
);
CREATE TABLE dbo.order_lines (
    order_id int NOT NULL REFERENCES dbo.orders (id),
    line_no  int NOT NULL,
    sku      varchar(20) NOT NULL,
    qty      int NOT NULL CHECK (qty > 0),
    PRIMARY KEY (order_id, line_no)
);
GO
