CREATE TABLE orders (
    id       int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    po       varchar(20) NOT NULL UNIQUE,
    customer varchar(60) NOT NULL
);
CREATE TABLE order_lines (
    order_id int NOT NULL REFERENCES orders,
    line_no  int NOT NULL,
    sku      varchar(20) NOT NULL,
    qty      int NOT NULL CHECK (qty > 0),
    PRIMARY KEY (order_id, line_no)
);
