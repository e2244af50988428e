import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "@/lib/client";
import { campusSettingsIn } from "@/lib/server/auth/campus-settings";
import { checksOf } from "@/lib/server/doctor";
import { BASE, startSlapd } from "./testing/campus";
import { ownPool } from "./testing/fixtures";
import { scratchFolder } from "./testing/folders";
import { lacks } from "./testing/optional";
import { PASSWORD } from "./testing/pool";

test.skipIf(lacks("slapd"))(
  "LDAP signs users in beside local accounts, with groups as roles (needs slapd)",
  async () => {
    const folder = scratchFolder();
    const entries = [
      `dn: cn=admins,${BASE}\nobjectClass: groupOfNames\nmember: uid=amara,${BASE}\n`,
      `dn: cn=research,${BASE}\nobjectClass: posixGroup\ngidNumber: 1\nmemberUid: dana\nmemberUid: bo\nmemberUid: local\nmemberUid: admin\n`,
    ];
    const { slapd, env } = await startSlapd(folder, {
      people: ["amara", "bo", "chen", "dana", "local", "admin"],
      entries,
    });
    onTestFinished(() => slapd.kill().then(() => rmSync(folder, { recursive: true })));
    const pool = await ownPool({
      env: {
        ...env,
        GLEANER_ADMIN_GROUPS: "CN=Admins, dc=example, dc=edu",
        GLEANER_USER_GROUPS: `cn=other,${BASE}; cn=research,${BASE}`,
      },
    });
    await pool.user("local");
    const signIn = async (name, password) =>
      new Client({
        url: pool.url,
        token: (await pool.api.post("/api/sign-in/token", { name, password, label: "test" })).secret,
      });

    expect(await (await signIn(" Amara", "amara secret")).call("getMe", {})).toEqual({ name: "amara", role: "admin" });
    const bo = await signIn("bo", "bo secret");
    expect(await bo.call("getMe", {})).toEqual({ name: "bo", role: "user" });
    await pool.api.call("createUser", { name: "dana", role: "admin", email: "other@example.edu" });
    await expect(signIn("dana", "dana secret")).rejects.toThrow("already has your name");
    await pool.api.call("setUser", { user: "dana", email: "Dana@example.edu" });
    expect(await (await signIn("dana", "dana secret")).call("getMe", {})).toEqual({ name: "dana", role: "user" });
    await expect(signIn("chen", "chen secret")).rejects.toThrow("not in a group");
    await expect(signIn("admin", "admin secret")).rejects.toThrow("already has your name");
    for (const [name, password] of [
      ["bo", "wrong"],
      ["bo", ""],
      ["b*", "bo secret"],
      ["bo)(uid=*", "bo secret"],
      ["local", "local secret"],
    ])
      await expect(signIn(name, password), name).rejects.toThrow("The name or the password is wrong.");

    await pool.api.call("setUser", { user: "bo", isDisabled: true });
    await expect(signIn("bo", "bo secret")).rejects.toThrow("has been disabled");
    await pool.api.call("setUser", { user: "bo", isDisabled: false });
    await expect(bo.call("getMe", {})).rejects.toMatchObject({ code: "unauthenticated" });

    const { notices } = await pool.api.call("setRoom", { room: "lab", options: { users: ["bo", "erin"] } });
    expect(notices).toEqual([expect.stringMatching(/no account for erin\. .* yet to sign in/)]);

    const doctor = (change) => checksOf({ campus: campusSettingsIn({ ...env, ...change }) }).Directory();
    expect(await doctor()).toBe(`${BASE} can be searched`);
    await expect(doctor({ GLEANER_LDAP_BIND_PASSWORD: "wrong" })).rejects.toThrow("refuses GLEANER_LDAP_BIND_DN");
    await expect(doctor({ GLEANER_LDAP_BASE: `ou=staff,${BASE}` })).rejects.toThrow("has no ou=staff");

    await slapd.kill();
    await expect(doctor()).rejects.toThrow("ECONNREFUSED");
    await expect(signIn("bo", "bo secret")).rejects.toThrow("The campus directory is not answering");
    await expect(signIn("local", PASSWORD)).resolves.toBeInstanceOf(Client);
  },
);
