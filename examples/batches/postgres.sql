CREATE TABLE payments (
    id int PRIMARY KEY, depot varchar(20) NOT NULL, account varchar(20) NOT NULL, amount numeric(12, 2) NOT NULL,
    status int NOT NULL DEFAULT 0
);

INSERT INTO payments (id, depot, account, amount)
VALUES (1, 'north', '1001', 19.90), (2, 'south', '1002', 250.00), (3, 'north', '1003', 0.15);
