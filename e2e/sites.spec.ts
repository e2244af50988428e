import { expect } from "@playwright/test";
import { card, enter, field, fileOf, fill, follow, press, test } from "./testing/browser";
import { lacks } from "./testing/optional";
import { startSlurm } from "./testing/slurm";
import { startSshd } from "./testing/sshd";

test.use({ poolOptions: {} });
test.skip(lacks("root", "slurmctld", "slurmd", "sbatch", "munged", "sshd", "ssh"));

let slurm, sshd;
test.beforeAll(async () => ([slurm, sshd] = await Promise.all([startSlurm(), startSshd()])));
test.afterAll(() => Promise.all([slurm?.stop(), sshd?.stop()]));

test("an admin adds a site and mends it, and a form's job runs there (needs root, Slurm and sshd)", async ({
  page,
}) => {
  const { host, port, user, hostKey } = sshd.access;
  await enter(page, "/add-site");
  await field(page, "Reached by").selectOption("ssh");
  await page.getByText("Directives, node properties and set-up").click();
  await fill(page, {
    Name: "hpc",
    Host: host,
    Port: String(port),
    User: user,
    "Host key": `[${host}]:${port} ${hostKey}`,
    "Private key": sshd.sshKey,
    "Cores per node": "4",
    Queue: "nonesuch",
    "Set-up at login": slurm.loginSetup.join("\n"),
    "Set-up on each node": slurm.nodeSetup.join("\n"),
    "Minutes that work waits first": "0",
  });
  await press(page, "Add the site");
  await press(page, "Test");
  await expect(card(page, "It has failed its test")).toContainText(/invalid partition/i);
  await expect(field(page, "Private key")).toHaveValue("");
  await fill(page, { Queue: "main" });
  await press(page, "Save the site");
  await expect(page.getByText("Saved.")).toBeVisible();

  await page.goto("/submit");
  await field(page, "Files").setInputFiles(fileOf("run.sh", "echo here"));
  await field(page, "Where").selectOption("Only at hpc");
  await press(page, "Submit 1 job");
  await expect(page.getByText("The job succeeded")).toBeVisible();

  await follow(page, "Pool");
  await follow(card(page, "Sites"), "hpc");
  await follow(card(page, "Pilots"), "1");
  await expect(card(page, "What was submitted")).toContainText("#SBATCH --partition=main");
});
