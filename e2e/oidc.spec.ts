import { setTimeout } from "node:timers/promises";
import { expect } from "@playwright/test";
import { press, test as withPool } from "./testing/browser";
import { startOidc } from "./testing/campus";
import { TestPool } from "./testing/pool";

const people = {
  one: { preferred_username: "Amara", email: "amara@example.edu", groups: ["research", "POOL-admins"] },
  two: { preferred_username: "bo", groups: ["catering"] },
  three: { preferred_username: "admin", groups: ["research"] },
};

const test = withPool.extend({
  pool: async ({ poolOptions }, use) => {
    const oidc = await startOidc(people);
    const pool = await TestPool.start({
      ...poolOptions,
      localAgent: false,
      env: { ...oidc.env, GLEANER_ADMIN_GROUPS: "pool-admins", GLEANER_USER_GROUPS: "research" },
    });
    oidc.serveFor(pool.url);
    await use(pool);
    await pool.close();
  },
});

async function signInAtCampus(page, login) {
  await page.context().clearCookies();
  await page.goto("/account");
  await press(page, "Continue with your campus account");
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await press(page, "Sign-in");
  await press(page, "Continue");
}

test("campus sign-in makes the account, maps groups to the role, and takes over nobody's", async ({ page, pool }) => {
  // The provider's own pages ask for a font from elsewhere.
  await page.route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  // On a slow link a page arrives well before its scripts, and a click must not get lost in between.
  let isSlow = true;
  await page.route("**/_next/static/**/*.js", (route) => setTimeout(isSlow ? 500 : 0).then(() => route.continue()));
  await signInAtCampus(page, "one");
  await expect(page.getByText("Signed in as amara, an admin")).toBeVisible();
  isSlow = false;

  people.one = { preferred_username: "renamed", groups: ["research"] };
  await signInAtCampus(page, "one");
  await expect(page.getByRole("heading", { name: "Account" })).toBeVisible();
  expect((await pool.api.call("listUsers", {})).users[1]).toMatchObject({
    name: "amara",
    role: "user",
    email: "amara@example.edu",
    providers: ["oidc"],
  });

  await pool.ok(["user", "disable", "amara"]);
  await expect(page).toHaveURL(/sign-in/);
  for (const [login, refusal] of [
    ["one", "has been disabled"],
    ["two", "not in a group that may"],
    ["three", "already has your name"],
  ]) {
    await signInAtCampus(page, login);
    await expect(page.getByText(refusal)).toBeVisible();
  }
});
