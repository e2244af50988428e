export * from "./agent";
export * from "./evidence";
export * from "./installers";
// By name, since with `export *` the agent would carry the whole API, and build its schemas at every start.
export { openApiDocument } from "./api/openapi";
export { API_ROOT, operations, SUBJECTS, UPLOADS_ROOT } from "./api/operations";
export type { InputOf, Operation, OperationName, Operations, ReplyOf, RequestOf, Subject } from "./api/operations";
export type { DownloadFile, KeptFile } from "./api/operations/evidence";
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
export { fieldName } from "./field-names";
export { describeIssues } from "./issues";
export { type ErrorBody, errorBody, room as roomTerms, STATUS_OF_ERROR, userName } from "./common";
export { VERSION } from "./version";
export type { Software } from "./api/operations/software";
export * from "./selftest";
export * from "./user-downloads";
export * from "./manual";
