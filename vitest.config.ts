import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Generous, because these bound a hang. No test asserts a speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
    maxWorkers: 2,
    reporters: ["default", "./e2e/testing/skipped.ts"],
    projects: [
      { extends: true, test: { name: "unit", include: ["{lib,worker-agent,components,scripts}/**/*.test.ts"] } },
      {
        extends: true,
        test: { name: "e2e", include: ["e2e/**/*.test.ts"], globalSetup: "e2e/testing/blank-database.ts" },
      },
    ],
  },
});
