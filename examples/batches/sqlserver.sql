CREATE TABLE dbo.payments (
    id int NOT NULL PRIMARY KEY, depot varchar(20) NOT NULL, account varchar(20) NOT NULL, amount numeric(12, 2) NOT NULL,
    status int NOT NULL DEFAULT 0
);
GO

INSERT INTO dbo.payments (id, depot, account, amount)
VALUES (1, 'north', '1001', 19.90), (2, 'south', '1002', 250.00), (3, 'north', '1003', 0.15);
GO
