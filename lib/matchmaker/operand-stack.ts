/** Few expressions go deeper, and those are not worth keeping memory for. */
const KEPT_DEPTH = 8;

/** Room for the columns of an expression's operands. It is reused, since each would be 80 KB of garbage for 10,000 machines. */
export class OperandStack {
  private readonly buffers: Float64Array[] = [];

  /** It still holds whatever was last put at that depth. */
  at(depth: number, length: number): Float64Array {
    if (depth >= KEPT_DEPTH) return new Float64Array(length);
    let buffer = this.buffers[depth];
    if (!buffer || buffer.length < length) buffer = this.buffers[depth] = new Float64Array(Math.ceil(1.25 * length));
    return buffer.subarray(0, length);
  }
}
