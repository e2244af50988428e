export * from "./agent";
export * from "./api/openapi";
export * from "./api/operations";
export type { Application } from "./api/operations/applications";
export type {
  Account,
  Attempt,
  Batch,
  Job,
  JobEvent,
  Link,
  Machine,
  Output,
  Share,
  Submitted,
  Token,
  User,
  WorkflowNode,
} from "./api/schemas";
export * from "./api/sign-in";
export { describeIssues, type ErrorBody, errorBody, room as roomTerms, STATUS_OF_ERROR, userName } from "./common";
export { VERSION } from "./version";
