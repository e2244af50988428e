import { expect, test } from "vitest";
import { csvDownload } from "./downloads";

test("no cell of a CSV can be run by a spreadsheet", async () => {
  const { body } = csvDownload("x.csv", ["name"], [[["=1+1"], ["@x\n=y"], ['a,"b"'], [-3]]]);
  expect(await new Response(body).text()).toBe(`name\r\n"'=1+1"\r\n"'@x\n=y"\r\n"a,""b"""\r\n-3\r\n`);
});
