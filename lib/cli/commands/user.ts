import { Command } from "commander";
import { connect } from "../connection";
import { print } from "../terminal";

export const user = new Command("user").description("manage accounts");

user
  .command("add")
  .description("make an account, and print a one-time link that sets its password")
  .argument("<name>")
  .option("--admin", "make it an admin's")
  .option("--email <address>", "for notifications")
  .action(async (name: string, { admin, email }: { admin?: boolean; email?: string }) => {
    const client = connect();
    print(client.url + (await client.call("createUser", { name, email, role: admin ? "admin" : "user" })).path);
  });

user
  .command("link")
  .description("print a one-time link that sets a new password")
  .argument("<name>")
  .action(async (name: string) => {
    const client = connect();
    print(client.url + (await client.call("createPasswordLink", { user: name })).path);
  });
