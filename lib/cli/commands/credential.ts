import { Command, Option } from "commander";
import { CREDENTIAL_WORDS } from "@/lib/client/credential-words";
import { connect } from "../connection";
import { askForSecret } from "../secret-input";
import { localTime, print, printJson, printTable } from "../terminal";

export const credential = new Command("credential").description(
  "keep your logins for private registries, web servers, buckets and the OSDF",
);

credential
  .command("list", { isDefault: true })
  .description("list your credentials, without their secrets")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { credentials } = await connect().call("listCredentials", {});
    if (json) return printJson(credentials);
    if (credentials.length === 0) return print("You have no credentials. To add one, run: gleaner credential add HOST");
    printTable(
      ["ADDRESS", "KIND", "NAME", "SAVED"],
      credentials.map(({ address, kind, name, savedAt }) => [address, kind, name, localTime(savedAt)]),
    );
  });

credential
  .command("add")
  .description("keep a token, a password or an S3 key; it is asked for, or read from standard input")
  .argument("<address>", "a host, or a host and the start of a path")
  .option("--user <name>", "the secret is this user's password, as for a registry")
  .addOption(new Option("--key-id <id>", "the secret belongs to this S3 access key").conflicts("user"))
  .action(async (address: string, { user, keyId }: { user?: string; keyId?: string }) => {
    const client = connect();
    const kind = keyId ? "s3" : user ? "password" : "token";
    const secret = await askForSecret(CREDENTIAL_WORDS[kind].secret);
    if (secret === "") throw new Error("No secret was given. Type it when you are asked, or pipe it in.");
    const saved = await client.call("saveCredential", { address, kind, name: keyId ?? user, secret });
    print(`Your jobs now use this credential for ${saved.address}.`);
  });

credential
  .command("rm")
  .description("forget a credential")
  .argument("<address>")
  .action(async (address: string) => {
    await connect().call("deleteCredential", { address });
    print(`Your credential for ${address} is deleted.`);
  });
