CREATE TABLE customers (
    customer_no int PRIMARY KEY,
    name        varchar(40) NOT NULL,
    modified_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX customers_by_watermark ON customers (modified_at, customer_no);
CREATE TABLE addresses (customer_no int REFERENCES customers, place int, city varchar(40), PRIMARY KEY (customer_no, place));

INSERT INTO customers (customer_no, name) VALUES (1, 'Harbour Supplies'), (2, 'Hill Farm');
INSERT INTO addresses VALUES (1, 2, 'Tromsø'), (1, 1, 'Bergen');
