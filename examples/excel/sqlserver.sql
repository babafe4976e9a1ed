CREATE TABLE dbo.prices (
    article    varchar(10) NOT NULL,
    price      decimal(9, 2) NOT NULL,
    discount   decimal(4, 3) NULL,
    valid_from date NOT NULL
);
