import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The install tests take longest. Started last, they would leave the other worker with nothing to do. */
class InstallFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rankOf = ({ moduleId }: TestSpecification): number => (moduleId.endsWith("/install.test.ts") ? 0 : 1);
    return (await super.sort(files)).sort((one, other) => rankOf(one) - rankOf(other));
  }
}

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Generous, because these bound a hang. No test asserts a speed.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000, interval: 100 } },
    // More than the cores of a small machine, since many tests mostly wait.
    maxWorkers: 3,
    // Optimising the database's WebAssembly would take longer than the tests that use it.
    execArgv: ["--liftoff-only"],
    sequence: { sequencer: InstallFirst },
    reporters: ["default", "./e2e/testing/skipped.ts"],
    projects: [
      // These share their workers' modules, since loading the engine for each file takes longer than its tests do.
      { extends: true, test: { name: "unit", include: ["{lib,components,scripts}/**/*.test.ts"], isolate: false } },
      { extends: true, test: { name: "agent", include: ["worker-agent/**/*.test.ts"] } },
      {
        extends: true,
        test: { name: "e2e", include: ["e2e/**/*.test.ts"], globalSetup: "e2e/testing/blank-database.ts" },
      },
    ],
  },
});
