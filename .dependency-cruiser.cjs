// The directions in which modules may import each other. docs/architecture.md gives the reasons.

const BASE = ["lib/classad", "lib/model"];
const WITHOUT_IO = [...BASE, "lib/protocol", "lib/policy", "lib/formats", "lib/matchmaker", "lib/engine", "lib/sim"];

const MAY_IMPORT = {
  "lib/classad": [],
  "lib/model": BASE,
  "lib/protocol": BASE,
  "lib/policy": BASE,
  "lib/formats": BASE,
  "lib/matchmaker": BASE,
  "lib/engine": [...BASE, "lib/matchmaker"],
  "lib/sim": WITHOUT_IO,
  "lib/store": BASE,
  "lib/blobs": BASE,
  "lib/sites": BASE,
  "lib/remote": BASE,
  "lib/images": BASE,
  "lib/runners": [],
  "lib/server": [...WITHOUT_IO, "lib/store", "lib/blobs", "lib/sites", "lib/remote", "lib/images"],
  "lib/client": [...BASE, "lib/protocol"],
  "lib/cli": [...BASE, "lib/protocol", "lib/client", "lib/formats", "lib/server", "lib/sim", "lib/sites"],
  components: [...WITHOUT_IO, "lib/client"],
  app: [...BASE, "components", "lib/protocol", "lib/client/manual-links.ts", "lib/server/facade.ts"],
  "worker-agent": [...BASE, "lib/protocol", "lib/policy", "lib/remote", "lib/images"],
};

const anyOf = (folders) => `^(${folders.join("|")})(/|$)`;

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `${folder.replace("lib/", "")}-imports`,
      severity: "error",
      from: { path: anyOf([folder]) },
      to: { path: anyOf(["app", "components", "lib", "worker-agent"]), pathNot: anyOf([folder, ...allowed]) },
    })),
    {
      name: "no-io",
      severity: "error",
      from: { path: anyOf(WITHOUT_IO) },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "only-the-store-has-a-database",
      severity: "error",
      from: { pathNot: anyOf(["lib/store"]) },
      to: { path: "node_modules/(@prisma|@electric-sql|pg)/" },
    },
    {
      name: "only-the-platform-knows-the-system",
      severity: "error",
      from: { pathNot: anyOf(["worker-agent/platform"]) },
      to: { path: "^worker-agent/platform/(linux/|windows/|posix\\.ts|macos\\.ts)" },
    },
    {
      name: "an-attempt-knows-no-step-by-name",
      severity: "error",
      from: { path: anyOf(["worker-agent/attempt"]) },
      to: {
        path: anyOf(["worker-agent/prepare", "worker-agent/gang", "worker-agent/cache"]),
        pathNot: "^worker-agent/prepare/step\\.ts$",
      },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "\\.test\\.ts$|/testing/|^lib/store/generated/" },
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};
