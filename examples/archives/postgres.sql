CREATE TABLE stock_counts (source varchar(60) NOT NULL, article varchar(20) NOT NULL, quantity int NOT NULL);
