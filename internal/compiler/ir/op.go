package ir

// Op is an opcode.
type Op uint8

// The opcodes. From OpAbs on, each is the PTX instruction of the same name.
const (
	OpUnknown   Op = iota // any other PTX instruction; its operands are not resolved
	OpIntrinsic           // a call of an undefined function whose name starts with IntrinsicPrefix
	OpCall                // a call of any other undefined function, such as vprintf
	OpAbs
	OpActiveMask
	OpAdd
	OpAddc
	OpAnd
	OpAtom
	OpBar
	OpBarrier
	OpBfe
	OpBfi
	OpBfind
	OpBmsk
	OpBrev
	OpClz
	OpCnot
	OpCopysign
	OpCos
	OpCvt
	OpCvta
	OpDiv
	OpDp2a
	OpDp4a
	OpEx2
	OpFence
	OpFma
	OpFns
	OpGridDepControl
	OpIsspacep
	OpLd
	OpLdu
	OpLg2
	OpLop3
	OpMad
	OpMad24
	OpMadc
	OpMatch
	OpMax
	OpMembar
	OpMin
	OpMma
	OpMov
	OpMul
	OpMul24
	OpNeg
	OpNot
	OpOr
	OpPopc
	OpPrmt
	OpRcp
	OpRed
	OpRedux
	OpRem
	OpRsqrt
	OpSad
	OpSelp
	OpSet
	OpSetp
	OpShf
	OpShfl
	OpShl
	OpShr
	OpSin
	OpSlct
	OpSqrt
	OpSt
	OpSub
	OpSubc
	OpSuld
	OpSuq
	OpSust
	OpSzext
	OpTanh
	OpTestp
	OpTex
	OpTld4
	OpTxq
	OpVote
	OpXor
	OpVabsdiff2
	OpVabsdiff4
	OpVadd2
	OpVadd4
	OpVavrg2
	OpVavrg4
	OpVmax2
	OpVmax4
	OpVmin2
	OpVmin4
	OpVset2
	OpVset4
	OpVsub2
	OpVsub4
)

// IntrinsicPrefix starts the name of each intrinsic of glcuda.cuh.
const IntrinsicPrefix = "glcuda_"

var opNames = [...]string{
	OpUnknown: "<unknown>", OpIntrinsic: "<intrinsic>", OpCall: "call",
	OpAbs: "abs", OpActiveMask: "activemask", OpAdd: "add", OpAddc: "addc", OpAnd: "and", OpAtom: "atom", OpBar: "bar",
	OpBarrier: "barrier", OpBfe: "bfe", OpBfi: "bfi", OpBfind: "bfind", OpBmsk: "bmsk", OpBrev: "brev", OpClz: "clz", OpCnot: "cnot",
	OpCopysign: "copysign", OpCos: "cos", OpCvt: "cvt", OpCvta: "cvta", OpDiv: "div", OpDp2a: "dp2a", OpDp4a: "dp4a", OpEx2: "ex2",
	OpFence: "fence", OpFma: "fma", OpFns: "fns", OpGridDepControl: "griddepcontrol", OpIsspacep: "isspacep", OpLd: "ld",
	OpLdu: "ldu", OpLg2: "lg2", OpLop3: "lop3", OpMad: "mad", OpMad24: "mad24", OpMadc: "madc", OpMatch: "match", OpMax: "max",
	OpMembar: "membar", OpMin: "min", OpMma: "mma", OpMov: "mov", OpMul: "mul", OpMul24: "mul24", OpNeg: "neg", OpNot: "not",
	OpOr: "or", OpPopc: "popc", OpPrmt: "prmt", OpRcp: "rcp", OpRed: "red", OpRedux: "redux", OpRem: "rem", OpRsqrt: "rsqrt",
	OpSad: "sad", OpSelp: "selp", OpSet: "set", OpSetp: "setp", OpShf: "shf", OpShfl: "shfl", OpShl: "shl", OpShr: "shr",
	OpSin: "sin", OpSlct: "slct", OpSqrt: "sqrt", OpSt: "st", OpSub: "sub", OpSubc: "subc", OpSuld: "suld", OpSuq: "suq",
	OpSust: "sust", OpSzext: "szext", OpTanh: "tanh", OpTestp: "testp", OpTex: "tex", OpTld4: "tld4", OpTxq: "txq", OpVote: "vote",
	OpXor:       "xor",
	OpVabsdiff2: "vabsdiff2", OpVabsdiff4: "vabsdiff4", OpVadd2: "vadd2", OpVadd4: "vadd4", OpVavrg2: "vavrg2", OpVavrg4: "vavrg4",
	OpVmax2: "vmax2", OpVmax4: "vmax4", OpVmin2: "vmin2", OpVmin4: "vmin4", OpVset2: "vset2", OpVset4: "vset4", OpVsub2: "vsub2", OpVsub4: "vsub4",
}

var opsByName = indexNames[Op](opNames[:])

// String returns the PTX mnemonic.
func (op Op) String() string { return opNames[op] }

// indexNames maps each name to its index.
func indexNames[T ~uint8](names []string) map[string]T {
	indices := make(map[string]T, len(names))
	for i, name := range names {
		indices[name] = T(i)
	}
	return indices
}
