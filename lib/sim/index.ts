export { type FaultReport, simulateFaults } from "./faults";
export { GATHERING, type GatheringReport, simulateGathering } from "./gathering";
