import { Refusal } from "@/lib/model";
import type { UseCase } from "./use-case";

export const getMe: UseCase<"getMe"> = ({ caller: { name, role } }) => Promise.resolve({ name, role });

export const listUsers: UseCase<"listUsers"> = async ({ store }) => ({
  users: (await store.listUsers()).map(({ name, role, email, createdAt, canSignIn }) => ({
    name,
    role,
    email,
    createdAt: createdAt.toISOString(),
    canSignIn,
  })),
});

export const createUser: UseCase<"createUser"> = async ({ store, accounts }, { name, role, email }) => {
  if (!(await store.createUser(name, role, email))) throw new Refusal("conflict", `There is already a user ${name}.`);
  return accounts.newLink(name);
};

export const createPasswordLink: UseCase<"createPasswordLink"> = async ({ store, accounts }, { user }) => {
  if (!(await store.findUser(user))) throw new Refusal("not-found", `There is no user ${user}.`);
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

export const deleteToken: UseCase<"deleteToken"> = async ({ store, caller }, { token }) => {
  if (!(await store.deleteToken(caller.name, token)))
    throw new Refusal("not-found", `You have no token numbered ${token}.`);
  return {};
};
