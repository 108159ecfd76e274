// The functions that translated kernels call. A shader includes only those that it uses.
// A blank line separates two functions, and each may call those before it. A uvec2 is a 64-bit integer, low word first.

bool isNaN(float v) { return floatBitsToUint(v) << 1 > 0xff000000u; }

bool isFinite(float v) { return floatBitsToUint(v) << 1 < 0xff000000u; }

bool isNaNDouble(double v) {
	uvec2 words = unpackDouble2x32(v);
	return (words.y << 1 | uint(words.x != 0u)) > 0xffe00000u;
}

bool isFiniteDouble(double v) { return unpackDouble2x32(v).y << 1 < 0xffe00000u; }

float copySign(float from, float to) {
	return uintBitsToFloat(floatBitsToUint(from) & 0x80000000u | floatBitsToUint(to) & 0x7fffffffu);
}

double copySignDouble(double from, double to) {
	uvec2 words = unpackDouble2x32(to);
	return packDouble2x32(uvec2(words.x, unpackDouble2x32(from).y & 0x80000000u | words.y & 0x7fffffffu));
}

// Some drivers' tanh overflows for large arguments, and cancels for small ones.
float computeTanh(float v) { return abs(v) < 0.01 ? v - v * v * v / 3.0 : isNaN(v) ? v : tanh(clamp(v, -10.0, 10.0)); }

// Returns a * b - product exactly. GLSL's fma need not be fused, so this splits each factor into 12-bit halves (Dekker).
float findProductError(float a, float b, float product) {
	float aHigh = uintBitsToFloat(floatBitsToUint(a) & 0xfffff000u), bHigh = uintBitsToFloat(floatBitsToUint(b) & 0xfffff000u);
	precise float aLow = a - aHigh, bLow = b - bHigh;
	precise float error = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
	return error;
}

// Returns a + b - sum exactly (Knuth).
float findSumError(float a, float b, float sum) {
	precise float bPart = sum - a;
	precise float error = (a - (sum - bPart)) + (b - bPart);
	return error;
}

// GLSL's division may be off by 2.5 ulp. One Newton step corrects that, so 6.0 / 3.0 truncates to 2.
float divideToNearest(float a, float b) {
	precise float scale = abs(b) > 1e37 ? 0.0625 : 1.0;
	precise float quotient = a / (b * scale) * scale;
	precise float refined = quotient - findProductError(quotient, b, a) / b;
	return isFinite(refined) && quotient != 0.0 ? refined : quotient;
}

float sqrtToNearest(float v) {
	precise float root = sqrt(v);
	precise float refined = root - 0.5 * findProductError(root, root, v) / root;
	return isFinite(refined) ? refined : root;
}

// Rounds nearest + error toward zero (direction 0), down (-1) or up (1). nearest is the nearest float to that sum.
float roundDirected(float nearest, float error, int direction) {
	bool isNegative = floatBitsToInt(nearest) < 0;
	bool isAbove = isNegative ? error > 0.0 : error < 0.0, isBelow = isNegative ? error < 0.0 : error > 0.0;
	bool roundsAway = direction == (isNegative ? -1 : 1);
	return intBitsToFloat(floatBitsToInt(nearest) + (roundsAway ? int(isBelow) : -int(isAbove)));
}

float fmaDirected(float a, float b, float c, int direction) {
	precise float product = a * b;
	precise float sum = product + c;
	precise float productError = findProductError(a, b, product), sumError = findSumError(product, c, sum);
	precise float errors = productError + sumError;
	precise float nearest = sum + errors;
	precise float error = findSumError(sum, errors, nearest) + findSumError(productError, sumError, errors);
	if (isFinite(error)) return roundDirected(nearest, error, direction);
	return !isFinite(sum) && isFinite(a) && isFinite(b) && isFinite(c) ? roundDirected(sum, -sum, direction) : sum;
}

float narrowDirected(double v, int direction) {
	precise float nearest = float(v);
	precise double error = v - double(nearest);
	return isFiniteDouble(v) ? roundDirected(nearest, float(error > 0.0lf) - float(error < 0.0lf), direction) : nearest;
}

// Rounds to the nearest half float, ties to even, by adding a number whose ulp is that of the half float.
// Drivers may truncate in packHalf2x16 and imageStore. The magnitude of v is at most 65536.
float roundToHalf(float v) {
	float power = uintBitsToFloat(max(floatBitsToUint(v) & 0x7f800000u, 0x38800000u));
	precise float rounded = fma(power, -12288.0, fma(power, 12288.0, v));
	return rounded;
}

uint convertToHalf(float v) {
	uint bits = floatBitsToUint(v), signBit = bits >> 16 & 0x8000u;
	if (isNaN(v)) return 0x7fffu;
	if (abs(v) >= 65520.0) return signBit | 0x7c00u;
	float magnitude = roundToHalf(abs(v));
	return signBit | (magnitude < 1.0 / 16384.0 ? uint(magnitude * 16777216.0) : (floatBitsToUint(magnitude) >> 13) - 0x1c000u);
}

// The quantize functions prepare a color for imageStore, with the results of the CUDA stores in format.cu.
// This one rounds to the nearest code, and adds a quarter so that a driver may either round or truncate.
vec4 quantizeUnorm(vec4 color, float maximum) {
	precise vec4 code = fma(clamp(color, 0.0, 1.0), vec4(maximum), vec4(8388608.0)) - 8388608.0;
	return fma(code, vec4(1.0 / maximum), vec4(0.25 / maximum));
}

vec4 quantizeUnorm8(vec4 color) { return quantizeUnorm(color, 255.0); }

vec4 quantizeUnorm16(vec4 color) { return quantizeUnorm(color, 65535.0); }

vec4 saturateHalf(vec4 color) { return max(min(color, 65504.0), -65504.0); }

vec4 quantizeHalf(vec4 color) {
	color = saturateHalf(color);
	return vec4(roundToHalf(color.r), roundToHalf(color.g), roundToHalf(color.b), roundToHalf(color.a));
}

// The functions with the suffix Natively need Features.ExactFloats.
vec4 quantizeUnormNatively(vec4 color, float maximum) {
	precise vec4 code = fma(clamp(color, 0.0, 1.0), vec4(maximum), vec4(8388608.0));
	precise vec4 rounded = fma(code, vec4(1.0 / maximum), vec4(-8388608.0 * (1.0 / maximum)));
	return rounded;
}

vec4 quantizeUnorm8Natively(vec4 color) { return quantizeUnormNatively(color, 255.0); }

vec4 quantizeUnorm16Natively(vec4 color) { return quantizeUnormNatively(color, 65535.0); }

vec4 quantizeHalfNatively(vec4 color) {
	color = saturateHalf(color);
	precise vec4 rounded = vec4(unpackHalf2x16(packHalf2x16(color.rg)), unpackHalf2x16(packHalf2x16(color.ba)));
	return rounded;
}

vec4 quantizeFloat(vec4 color) { return max(min(color, 3.4e38), -3.4e38); }

int convertToInt(float v) { return isNaN(v) ? 0 : v >= 2147483648.0 ? 0x7fffffff : int(max(v, -2147483648.0)); }

uint convertToUint(float v) { return isNaN(v) ? 0u : v >= 4294967296.0 ? 0xffffffffu : uint(max(v, 0.0)); }

ivec4 quantizeInt32(vec4 color) {
	color = roundEven(color);
	return ivec4(convertToInt(color.r), convertToInt(color.g), convertToInt(color.b), convertToInt(color.a));
}

ivec4 quantizeInt16(vec4 color) { return clamp(quantizeInt32(color), -32768, 32767); }

ivec4 quantizeInt8(vec4 color) { return clamp(quantizeInt32(color), -128, 127); }

uvec4 quantizeUint32(vec4 color) {
	color = roundEven(color);
	return uvec4(convertToUint(color.r), convertToUint(color.g), convertToUint(color.b), convertToUint(color.a));
}

vec4 roundUnclampedHalf(vec4 color) {
	uvec4 halves = uvec4(convertToHalf(color.r), convertToHalf(color.g), convertToHalf(color.b), convertToHalf(color.a));
	return vec4(unpackHalf2x16(halves.r | halves.g << 16), unpackHalf2x16(halves.b | halves.a << 16));
}

int convertToIntDouble(double v) { return isNaNDouble(v) ? 0 : int(clamp(v, -2147483648.0lf, 2147483647.0lf)); }

uint convertToUintDouble(double v) { return isNaNDouble(v) ? 0u : uint(clamp(v, 0.0lf, 4294967295.0lf)); }

uint multiplyHigh(uint a, uint b) {
	uint high, low;
	umulExtended(a, b, high, low);
	return high;
}

uint multiplyHighSigned(int a, int b) {
	int high, low;
	imulExtended(a, b, high, low);
	return uint(high);
}

int addSaturated(int a, int b) {
	int sum = int(uint(a) + uint(b));
	return ((sum ^ a) & (sum ^ b)) < 0 ? a >> 31 ^ 0x7fffffff : sum;
}

int subtractSaturated(int a, int b) {
	int difference = int(uint(a) - uint(b));
	return ((a ^ b) & (difference ^ a)) < 0 ? a >> 31 ^ 0x7fffffff : difference;
}

// Returns the sum and the carry.
uvec2 addWithCarry(uint a, uint b, uint carry) {
	uint sum = a + b;
	return uvec2(sum + carry, sum < a || sum + carry < sum);
}

// Returns the difference and the borrow.
uvec2 subtractWithBorrow(uint a, uint b, uint borrow) { return uvec2(a - b - borrow, a < b || a - b < borrow); }

uint makeMask(uint count) { return count < 32u ? (1u << (count & 31u)) - 1u : 0xffffffffu; }

uint extractBits(uint v, uint position, uint count) {
	position &= 255u;
	return position < 32u ? v >> (position & 31u) & makeMask(count & 255u) : 0u;
}

int extractBitsSigned(int v, uint position, uint count) {
	uint unused = 32u - clamp(count & 255u, 1u, 32u);
	return (count & 255u) == 0u ? 0 : v >> min(position & 255u, 31u) << unused >> unused;
}

uint insertBits(uint field, uint base, uint position, uint count) {
	uint mask = (position & 255u) < 32u ? makeMask(count & 255u) << (position & 31u) : 0u;
	return base & ~mask | field << (position & 31u) & mask;
}

uint selectByte(uint a, uint b, uint selector) {
	uint selected = ((selector & 4u) == 0u ? a : b) >> (selector & 3u) * 8u & 255u;
	return (selector & 8u) == 0u ? selected : (selected >> 7) * 255u;
}

uint permuteBytes(uint a, uint b, uint selectors) {
	return selectByte(a, b, selectors) | selectByte(a, b, selectors >> 4) << 8 |
		selectByte(a, b, selectors >> 8) << 16 | selectByte(a, b, selectors >> 12) << 24;
}

uint applyTruthTable(uint a, uint b, uint c, uint table) {
	uint result = 0u;
	for (uint row = 0u; row < 8u; row++)
		if ((table >> row & 1u) != 0u) result |= ((row & 4u) != 0u ? a : ~a) & ((row & 2u) != 0u ? b : ~b) & ((row & 1u) != 0u ? c : ~c);
	return result;
}

uvec2 add64(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }

uvec2 subtract64(uvec2 a, uvec2 b) { return uvec2(a.x - b.x, a.y - b.y - uint(a.x < b.x)); }

uvec2 absolute64(uvec2 v) { return int(v.y) < 0 ? subtract64(uvec2(0u), v) : v; }

uvec2 shiftLeft64(uvec2 v, uint count) {
	uint n = count & 31u;
	return count < 32u ? uvec2(v.x << n, v.y << n | v.x >> 1 >> 31u - n) : uvec2(0u, count < 64u ? v.x << n : 0u);
}

uvec2 shiftRight64(uvec2 v, uint count) {
	uint n = count & 31u;
	return count < 32u ? uvec2(v.x >> n | v.y << 1 << 31u - n, v.y >> n) : uvec2(count < 64u ? v.y >> n : 0u, 0u);
}

uvec2 shiftRightSigned64(uvec2 v, uint count) {
	uint signs = uint(int(v.y) >> 31);
	return shiftRight64(v ^ signs, count) ^ signs;
}

uvec2 multiplyWide(uint a, uint b) { return uvec2(a * b, multiplyHigh(a, b)); }

uvec2 multiplyHigh64(uvec2 a, uvec2 b) {
	uvec2 first = add64(multiplyWide(a.y, b.x), uvec2(multiplyHigh(a.x, b.x), 0u));
	uvec2 second = add64(multiplyWide(a.x, b.y), uvec2(first.x, 0u));
	return add64(add64(multiplyWide(a.y, b.y), uvec2(first.y, 0u)), uvec2(second.y, 0u));
}

uvec2 multiplyHighSigned64(uvec2 a, uvec2 b) {
	return subtract64(subtract64(multiplyHigh64(a, b), b & uint(int(a.y) >> 31)), a & uint(int(b.y) >> 31));
}

int findHighestBit64(uvec2 v) { return v.y != 0u ? findMSB(v.y) + 32 : findMSB(v.x); }

int findHighestBitSigned64(uvec2 v) { return findHighestBit64(v ^ uint(int(v.y) >> 31)); }

uvec2 divide64(uvec2 a, uvec2 b) {
	uvec2 quotient = uvec2(0u);
	for (int bit = findHighestBit64(a) - findHighestBit64(b); bit >= 0; bit--) {
		uvec2 multiple = shiftLeft64(b, uint(bit));
		if (a.y > multiple.y || a.y == multiple.y && a.x >= multiple.x) {
			a = subtract64(a, multiple);
			quotient |= shiftLeft64(uvec2(1u, 0u), uint(bit));
		}
	}
	return quotient;
}

uvec2 divideSigned64(uvec2 a, uvec2 b) {
	uvec2 quotient = divide64(absolute64(a), absolute64(b));
	return int(a.y ^ b.y) < 0 ? subtract64(uvec2(0u), quotient) : quotient;
}

uvec2 makeMask64(uint count) { return ~shiftLeft64(uvec2(0xffffffffu), count); }

uvec2 extractBits64(uvec2 v, uint position, uint count) { return shiftRight64(v, position & 255u) & makeMask64(count & 255u); }

uvec2 extractBitsSigned64(uvec2 v, uint position, uint count) {
	uint unused = 64u - min(count & 255u, 64u);
	return shiftRightSigned64(shiftLeft64(shiftRightSigned64(v, position & 255u), unused), unused);
}

uvec2 insertBits64(uvec2 field, uvec2 base, uint position, uint count) {
	uvec2 mask = shiftLeft64(makeMask64(count & 255u), position & 255u);
	return base & ~mask | shiftLeft64(field, position & 255u) & mask;
}

double convert64ToDouble(uvec2 v) {
	precise double sum = double(v.y) * 4294967296.0lf + double(v.x);
	return sum;
}

double convertSigned64ToDouble(uvec2 v) {
	precise double sum = double(int(v.y)) * 4294967296.0lf + double(v.x);
	return sum;
}

uvec2 convertTo64(double v) {
	if (isNaNDouble(v) || v <= 0.0lf) return uvec2(0u);
	if (v >= 18446744073709551616.0lf) return uvec2(0xffffffffu);
	double high = floor(v * (1.0lf / 4294967296.0lf));
	return uvec2(uint(v - high * 4294967296.0lf), uint(high));
}

uvec2 convertToSigned64(double v) {
	if (isNaNDouble(v)) return uvec2(0u);
	if (abs(v) >= 9223372036854775808.0lf) return v < 0.0lf ? uvec2(0u, 0x80000000u) : uvec2(0xffffffffu, 0x7fffffffu);
	uvec2 magnitude = convertTo64(abs(v));
	return v < 0.0lf ? subtract64(uvec2(0u), magnitude) : magnitude;
}

// The findLane functions return the source lane of shfl, given its operands b and c. If that is out of range, they return lane + 32.
uint findLaneLimit(uint lane, uint c) { return (lane & c >> 8 | c & ~(c >> 8)) & 31u; }

uint findLaneUp(uint lane, uint b, uint c) { return lane >= findLaneLimit(lane, c) + (b & 31u) ? lane - (b & 31u) : lane + 32u; }

uint limitLane(uint source, uint lane, uint c) { return source <= findLaneLimit(lane, c) ? source : lane + 32u; }

uint findLaneDown(uint lane, uint b, uint c) { return limitLane(lane + (b & 31u), lane, c); }

uint findLaneXor(uint lane, uint b, uint c) { return limitLane(lane ^ b & 31u, lane, c); }

uint findLaneAt(uint lane, uint b, uint c) { return limitLane((lane & c >> 8 | b & ~(c >> 8)) & 31u, lane, c); }
