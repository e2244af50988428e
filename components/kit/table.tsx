import type { ReactNode } from "react";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  /** Left out on a phone. */
  minor?: boolean;
  /** Its heading is only for screen readers. */
  actions?: boolean;
  /** As narrow as it can be, with a heading only for screen readers. */
  tight?: boolean;
  /** It takes all the room that is left. */
  wide?: boolean;
}

function classOf<Row>({ numeric, minor, actions, tight, wide }: Column<Row>): string {
  const padding = tight ? "w-0 pl-4" : actions ? "px-2 py-0.5" : "px-2 py-2 first:pl-4 last:pr-4 sm:px-4";
  return `${padding} ${wide ? "w-full" : ""} ${numeric || actions ? "text-right whitespace-nowrap" : "text-left"} ${minor ? "max-md:hidden" : ""}`;
}

export function Table<Row>({
  label,
  columns,
  rows,
  keyOf,
}: {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string | number;
}): ReactNode {
  return (
    <div tabIndex={0} role="group" aria-label={label} className="relative overflow-x-auto -outline-offset-2">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="text-xs text-muted">
            {columns.map((column) => (
              <th key={column.heading} scope="col" className={`font-medium whitespace-nowrap ${classOf(column)}`}>
                <span className={column.actions || column.tight ? "sr-only" : undefined}>{column.heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="border-t border-line">
              {columns.map((column) => (
                <td key={column.heading} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
