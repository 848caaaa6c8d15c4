CREATE TABLE customers (id INT PRIMARY KEY, name TEXT) SELECT seq AS id, 'Ann' AS name FROM seq_1_to_300;
CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT) SELECT seq AS id, seq AS customer_id FROM seq_1_to_300;
CREATE TABLE jobs (
    id SERIAL, queue VARCHAR(20), payload TEXT, attempts INT, reserved_at INT, available_at INT, created_at INT
);
