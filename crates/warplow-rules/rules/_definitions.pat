// Names for the conditions and constants of the other files.

let low(count) = (1 << count) - 1;
let mask(x) = low(width(x));
let sign(x) = 1 << (width(x) - 1);
let signed(C) = extend(C, width(C));
let at_most(a, b) = a ^ 1 << 63 <= b ^ 1 << 63;

// The bits that may be ones.
let possible(x) = ~zeros(x) & mask(x);
let natural(x) = zeros(x) & sign(x) != 0;
let fits(x, count) = possible(x) >> count == 0;
let fits_signed(x, count) = signs(x) + count > width(x);

let has(x, wanted) = flags(x) & wanted == wanted;
let kept(some) = flags(root) & some;
// Those that an inner operation has too.
let shared(inner, some) = kept(some) & flags(inner);
let when(condition, some) = 0 - condition & some;
