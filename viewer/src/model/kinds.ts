/** The kinds of operation, and what each stands for. */
export const kinds = new Map([
  ["sql", "Statements, and connecting to a database"],
  ["http", "Requests to other services"],
  ["cache", "Commands to Redis and Memcached"],
  ["file", "Slow or frequent calls on files, by directory"],
  ["lock", "Taking the lock of a file or a session"],
  ["process", "Other programs"],
  ["network", "Other sockets, name look-ups and mail"],
]);
