import { expect, test } from "vitest";
import { errorReply } from "./json-http";

test("a caller hears that the database is away, and that it may try again, but not where the database is", () => {
  const error = new Error("Raw query failed. Message: `Can't reach database server at db.example.edu:5432`");
  expect(errorReply(error, () => {}).body.error).toEqual({
    code: "busy",
    message: "The portal cannot reach its database. Try again in a moment.",
  });
});
