// Runs the linters of the languages beside TypeScript, and Python's type checker.

import { canInstall, findProgram, installMissing } from "./programs.mjs";
import { run } from "./run.mjs";

// lintr loads the packages that a script attaches, such as future.apply.
const LINTERS = ["ruff", "mypy", "lintr", "future.apply", "cppcheck", "shellcheck"];
if (canInstall()) installMissing(LINTERS);
const [ruff = "ruff", mypy = "mypy"] = LINTERS.map(findProgram);

run(ruff, ["check", "--no-cache", "--quiet"]);
run(ruff, ["format", "--check", "--no-cache", "--quiet"]);
run(mypy, [
  "--strict",
  "--cache-dir=/dev/null",
  "--no-error-summary",
  // cloudpickle and joblib have no annotations.
  "--ignore-missing-imports",
  "clients/python/gleaner",
  "public/checkpoint",
  "worker-agent/platform/linux/criu",
  "worker-agent/platform/linux/kept",
  "worker-agent/platform/linux/tray",
]);
// The compiler's warnings are errors too, when the MSI is built.
run("cppcheck", [
  "--quiet",
  "--error-exitcode=1",
  "--enable=warning,style,performance,portability",
  "--platform=win64",
  "--library=windows",
  "packaging/windows",
]);
run(
  "shellcheck",
  ["postinst", "prerm", "postrm"].map((name) => `packaging/debian/${name}`),
);
const LINT_R = [
  'options(lintr.linter_file = normalizePath(".lintr"))',
  // By this lintr knows the functions that one of the package's files takes from another.
  'for (file in list.files("clients/r/R", full.names = TRUE)) source(file)',
  'found <- lapply(c("public", "clients/r", "examples/r-client", "e2e/r-client"), lintr::lint_dir)',
  "for (each in found) print(each)",
  "quit(status = sum(lengths(found)) > 0)",
];
run("Rscript", ["-e", LINT_R.join("; ")]);
