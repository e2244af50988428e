export { type FaultReport, simulateFaults } from "./faults";
