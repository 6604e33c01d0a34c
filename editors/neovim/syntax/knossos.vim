if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'knossos'

syntax iskeyword @,48-57,_,39,:,!,$,%,&,*,+,.,44,/,<,=,>,?,@-@,92,124,~,45,94
syntax sync fromstart

syntax keyword knossosKeyword gdef rule deftype import
syntax keyword knossosKeyword def edef nextgroup=knossosFunction skipwhite
syntax match knossosFunction /\k\+/ contained
syntax keyword knossosStatement let if assert lam call tuple $dummy
syntax match knossosDerivation /\v\[@1<=(fwd|rev|sufrev|suffwdpass|sufrevpass|grad|value_and_grad|jacobian|value_and_jacobian|shape|CL)>/
syntax keyword knossosType Float Integer Bool String Vec Tensor Tuple Record Lam LM
syntax match knossosType /\<'\k\+/
syntax keyword knossosBoolean true false
syntax match knossosNumber /\v<[+-]?(0[xX]\x+|0[oO]\o+|\d+(\.\d+)?([eE][+-]?\d+)?)>/
syntax region knossosString start=/"/ skip=/\\./ end=/"\|$/
syntax match knossosComment /;.*/ contains=@Spell
syntax region knossosBlockComment start=/#|/ end=/|#/ contains=knossosBlockComment,@Spell

highlight default link knossosKeyword Keyword
highlight default link knossosFunction Function
highlight default link knossosStatement Statement
highlight default link knossosDerivation Special
highlight default link knossosType Type
highlight default link knossosBoolean Boolean
highlight default link knossosNumber Number
highlight default link knossosString String
highlight default link knossosComment Comment
highlight default link knossosBlockComment Comment
