import type { FunctionInfo } from "../data/source";

export interface NamedFunction extends FunctionInfo {
  /** The end of the name that tells it from every other function. */
  short: string;
}

/**
 * The name's last `parts` directories or namespaces. What stands inside a closure's name or in parentheses, as a hook
 * or a pattern does, is never cut. Nor is a template's name, which is a relative path, or an array's key.
 */
function ending(name: string, parts: number): string {
  const isPath = /^(\/|\w+:\/\/)/.test(name);
  const head = name.split(isPath ? /\{closure|@anonymous/ : /\{closure|@anonymous|[([]/, 1)[0];
  const pieces = head.split(isPath ? "/" : "\\");
  const dropped = pieces.slice(0, -parts).reduce((length, piece) => length + piece.length + 1, 0);
  return name.slice(dropped) || name;
}

/** A name without its namespace or directory. */
export function shortName(name: string): string {
  return ending(name, 1);
}

/** As "do_action" and "(init)". Most names have no second part. */
export function splitAtArgument(name: string): [callee: string, argument: string] {
  const at = name.search(/(?<=\w)\(.*\)$/);
  return at < 0 ? [name, ""] : [name.slice(0, at), name.slice(at)];
}

/** What follows a function's name to say where a line is. A file or a template has said that already. */
export function placeAfter(name: string, file: string, line: number): string {
  const at = line > 0 ? `:${line}` : "";
  return file === "" ? "" : file === name || file.endsWith(`/${name}`) ? at : ` ${shortName(file)}${at}`;
}

/** The shortest ending of each name that no different name has. */
export function shortNames(names: string[]): string[] {
  const short = new Map<string, string>();
  let open = [...new Set(names)];
  for (let parts = 1; open.length > 0; parts++) {
    const owners = new Map<string, number>();
    for (const name of open) {
      const end = ending(name, parts);
      short.set(name, end);
      owners.set(end, (owners.get(end) ?? 0) + 1);
    }
    open = open.filter((name) => {
      const end = short.get(name) ?? name;
      return end !== name && owners.get(end) !== 1 && parts < name.length;
    });
  }
  return names.map((name) => short.get(name) ?? name);
}

/** The name of an operation's leaf is "[kind] text". */
export function partsOfLeaf(name: string): [kind: string, text: string] {
  const end = name.indexOf("] ");
  return [name.slice(1, end), name.slice(end + 2)];
}

/** A query's list of columns says least, so it is the first to go where room is short. Other texts have none. */
export function splitAtColumns(text: string): [head: string, columns: string, rest: string] {
  const head = /^select /i.exec(text)?.[0] ?? "";
  const end = head === "" ? -1 : text.search(/ from /i);
  return end > head.length + 16 ? [head, text.slice(head.length, end), text.slice(end)] : ["", "", text];
}

export function shortOperation(text: string): string {
  const [head, columns, rest] = splitAtColumns(text);
  return columns === "" ? text : `${head}…${rest}`;
}

export function withShortNames(functions: FunctionInfo[]): NamedFunction[] {
  const short = shortNames(functions.map(({ name, origin }) => (origin === "operation" ? "" : name)));
  return functions.map((info, fn) => ({
    ...info,
    short: info.origin === "operation" ? shortOperation(partsOfLeaf(info.name)[1]) : short[fn],
  }));
}
