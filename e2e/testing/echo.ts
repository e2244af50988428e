import { USUAL_NEEDS } from "@/lib/formats";

/** The definition of the simplest application. */
export const ECHO = {
  title: "Echo",
  summary: "",
  runner: "installed",
  program: "echo",
  arguments: "",
  fields: [],
  needs: USUAL_NEEDS,
};
