import { Command } from "commander";
import { connect } from "../connection";
import { print, printJson, printTable, tell } from "../terminal";

export const user = new Command("user").description("manage accounts");

user
  .command("list")
  .description("list the accounts")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { users } = await connect().call("listUsers", {});
    if (json) return printJson(users);
    printTable(
      ["USER", "ROLE", "E-MAIL", "SIGN-IN"],
      users.map(({ name, role, email, providers, isDisabled, hasLapsed }) => [
        name,
        role,
        email ?? "",
        isDisabled ? "disabled" : (providers.join(", ") || "none yet") + (hasLapsed ? " (lapsed)" : ""),
      ]),
    );
  });

user
  .command("add")
  .description("make an account, and print a one-time link that sets its password")
  .argument("<name>")
  .option("--admin", "make the user an admin")
  .option("--email <address>", "the address to which notifications are sent")
  .action(async (name: string, { admin, email }: { admin?: boolean; email?: string }) => {
    const client = connect();
    print(client.url + (await client.call("createUser", { name, email, role: admin ? "admin" : "user" })).path);
  });

user
  .command("link")
  .description("print a one-time link that sets a new password, and then ends the user's API tokens")
  .argument("<name>")
  .action(async (name: string) => {
    const client = connect();
    print(client.url + (await client.call("createPasswordLink", { user: name })).path);
  });

for (const [name, description] of [
  ["disable", "end a user's sign-ins and tokens, and refuse new ones"],
  ["enable", "let a user sign in again"],
] as const) {
  user
    .command(name)
    .description(description)
    .argument("<name>")
    .action(async (chosen: string) => {
      const client = connect();
      const isDisabled = name === "disable";
      const dependents = isDisabled ? await client.call("getDependents", { kind: "user", name: chosen }) : undefined;
      await client.call("setUser", { user: chosen, isDisabled });
      for (const effect of dependents?.effects ?? []) tell(effect);
      print(`${chosen} is ${name}d.`);
    });
}
