export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${message}\n`);
}
