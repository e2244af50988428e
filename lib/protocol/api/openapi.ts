import * as z from "zod";
import { errorBody } from "../common";
import { API_ROOT, type Operation, operations } from "./operations";

type Json = Record<string, unknown>;

function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  // Without this, a reply's schema would forbid the fields that later versions add.
  const override = ({ jsonSchema }: { jsonSchema: Json }): void => {
    if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  };
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, override });
  return rest;
}

function parametersOf(schema: z.ZodObject | undefined, place: "path" | "query"): Json[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = schemaOf(schema, "input");
  return Object.entries(properties).map(([name, each]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema: each,
  }));
}

function contentOf(schema: z.ZodType | "bytes", io: "input" | "output"): Json {
  return schema === "bytes"
    ? { "application/octet-stream": {} }
    : { "application/json": { schema: schemaOf(schema, io) } };
}

function describe(operationId: string, { summary, adminOnly, params, query, body, response }: Operation): Json {
  return {
    operationId,
    summary: adminOnly ? `${summary} (admins only)` : summary,
    parameters: [...parametersOf(params, "path"), ...parametersOf(query, "query")],
    requestBody: body && { required: true, content: contentOf(body, "input") },
    responses: {
      200: { description: "Done", content: contentOf(response, "output") },
      401: { $ref: "#/components/responses/Error" },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

export function openApiDocument(version: string): Json {
  const paths: Record<string, Json> = {};
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    (paths[API_ROOT + operation.path] ??= {})[operation.method.toLowerCase()] = describe(name, operation);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Gleaner", version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Error: { description: "Refused, or failed", content: contentOf(errorBody, "output") } },
    },
  };
}
