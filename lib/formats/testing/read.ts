import { dryRunOf, memoryFolder, readDescription } from "..";

export function read(files, environment = {}) {
  return readDescription("job.sub", { folder: memoryFolder(files), folderPath: "/home/amara", environment, seed: 1 });
}

export function jobsOf(files, environment = {}) {
  const { plan } = read(files, environment);
  return Array.from({ length: plan.size }, (_, index) => JSON.parse(JSON.stringify(dryRunOf(plan.job(index)))));
}
