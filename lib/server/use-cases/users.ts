import { onEndEnrolments } from "@/lib/engine";
import { Refusal } from "@/lib/model";
import { FIRST_ADMIN } from "../auth/first-admin";
import type { UseCase } from "./use-case";

export const getMe: UseCase<"getMe"> = ({ caller: { name, role } }) => Promise.resolve({ name, role });

export const listUsers: UseCase<"listUsers"> = async ({ store }) => ({
  users: (await store.listUsers()).map(({ sessionEpoch, createdAt, ...user }) => ({
    ...user,
    createdAt: createdAt.toISOString(),
    canSignIn: user.providers.length > 0 && !user.isDisabled,
  })),
});

export const setUser: UseCase<"setUser"> = async ({ store, accounts, caller, run }, { user, ...change }) => {
  if (!(await store.findUser(user))) throw new Refusal("not-found", `There is no user ${user}.`);
  const losesRights = change.isDisabled === true || change.role === "user";
  if (losesRights && user === FIRST_ADMIN)
    throw new Refusal("conflict", `${FIRST_ADMIN} is the way back in when campus sign-in fails, so it stays an admin.`);
  if (losesRights && user === caller.name)
    throw new Refusal("conflict", "Ask another admin to do this to your own account.");
  await accounts.changing(store.changeUser(user, change));
  if (losesRights) await run((pool) => onEndEnrolments(pool, ({ createdBy }) => createdBy === user));
  return {};
};

export const createUser: UseCase<"createUser"> = async ({ store, accounts }, { name, role, email }) => {
  if (!(await store.createUser(name, role, email))) throw new Refusal("conflict", `There is already a user ${name}.`);
  return accounts.newLink(name);
};

export const createPasswordLink: UseCase<"createPasswordLink"> = async ({ store, accounts }, { user }) => {
  const found = await store.findUser(user);
  if (!found) throw new Refusal("not-found", `There is no user ${user}.`);
  if (found.isDisabled) throw new Refusal("conflict", `${user} is disabled. Enable the account first.`);
  return accounts.newLink(user);
};

export const listTokens: UseCase<"listTokens"> = async ({ store, caller }) => ({
  tokens: (await store.listTokens(caller.name)).map((token) => ({
    ...token,
    createdAt: token.createdAt.toISOString(),
  })),
});

export const createToken: UseCase<"createToken"> = ({ accounts, caller }, { label }) =>
  accounts.newToken(caller.name, label);

export const deleteToken: UseCase<"deleteToken"> = async ({ store, accounts, caller }, { token }) => {
  if (!(await accounts.changing(store.deleteToken(caller.name, token))))
    throw new Refusal("not-found", `You have no token numbered ${token}.`);
  return {};
};
