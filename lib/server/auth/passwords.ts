import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import pLimit from "p-limit";

/** 64 MiB for each hash. The cost is stored with it, so that it can be raised later. */
const COST = { N: 2 ** 16, r: 8, p: 2 };

/** More at once would take the threads that files are read with, and a lot of memory. */
const inTurn = pLimit(2);

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const options = { ...cost, maxmem: 256 * cost.N * cost.r };
  return inTurn(
    () =>
      new Promise<Buffer>((resolve, reject) =>
        scrypt(password.normalize("NFKC"), salt, 32, options, (error, key) => (error ? reject(error) : resolve(key))),
      ),
  );
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("hex");
  return ["scrypt", COST.N, COST.r, COST.p, salt, (await derive(password, salt, COST)).toString("hex")].join("$");
}

/** Takes as long without a hash as with one, so that the delay does not show which names exist. */
export async function passwordMatches(password: string, stored: string | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = "", key] = stored?.split("$") ?? [];
  const derived = await derive(password, salt, { N: +N, r: +r, p: +p });
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, "hex"));
}
