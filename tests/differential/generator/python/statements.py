"""The forms of statements.

An array may be written through one name and read through another only where the front end knows which array each name
holds. So a variable is of one of two sorts. A `pin` may have views and other names, and keeps its array. A `loose` one
has no other name, and may be swapped or given a new array anywhere. `DARING` mixes the two, and is often refused.
"""

from generator.python.grammar import forms

# Each variable serves for its own kind, and for these.
SERVES = {
    "Fvar": "F", "Ivar": "I", "Bvar": "B", "i": "I", "j": "I", "K": "N",
    "Vname": "V Vout Vpin", "Vpin": "V Vout", "Vloose": "V Vout", "Wpin": "W", "Spin": "S", "Sloose": "S",
    "Mname": "M Mout Mpin", "Mpin": "M Mout", "Mloose": "M Mout", "Nout": "N", "Qout": "Q", "Lout": "L", "Aout": "A",
    "Gout": "G", "Oout": "O",
}  # fmt: skip
# An inner function cannot assign the variables around it, nor lengthen a list that its caller may be looping over.
CAPTURED = {
    "Fvar": "F", "Ivar": "I", "Bvar": "B", "Vname": "Vpin", "Vloose": "V", "Sloose": "S", "Mname": "Mpin",
    "Mloose": "M", "Lout": "L", "Aout": "A", "Gout": "G", "Oout": "O",
}  # fmt: skip

DECLARATIONS = forms("""
    5| @+v:Vname = $Vnew
    3| @+t:Fvar = $F ; @+a:Mname = $Mnew ; @+u:Vloose, @+w:Vloose = $Vnew, $Vnew ; @+v:Vname = $Vpin
    2| @+t:Fvar = 0 ; @+k:Ivar = $I ; @+items:Lout = $Lnew ; @+v:Spin = $Spin ; @+row:Wpin = $Wpin
    @+t:Fvar = $I ; @+b:Bvar = $B ; @+a:Mname = $Mpin ; @+a:Mloose = $Mnew ; @+v:Sloose = $S.copy()
    @+z:Nout = $Nnew ; @+q:Qout = $Q.copy() ; @+vs:Aout = $Anew ; @+v:Vname = @+w:Vname = $Vnew ; @+items:Lout = $Lout
    @+d:D = {"v": $Vpin, "s": $F} ; @+d:D = dict(s=$F, v=$Vnew) ; @+d:D = $D ; @+d:D = {**$D, "s": $F}
    @+o:R = State($Vpin, $F) ; @+o:R = State(s=$F, v=$Vnew) ; @+o:R = same($R) ; @+o:R = dataclasses.replace($R, s=$F)
    @+pair:P = Pair($F, $Vpin) ; @+t:Fvar, @+v:Vname = $P ; @+row:Wpin, @+row2:Wpin = $Mpin[:2] ; @+g:Fn = $Fn
    @+t:Fvar, *@+items:Lout = $V ; @+k:Ivar, @+h:Ivar = divmod($I, $d)
    2| @+grid:Gout = $Gnew ; @+states:Oout = $Onew
""")

WRITES = forms("""
    4| $Vout[$i] = $F ; $Vout[$i] $op= $F ; $Mout[$i, $j] $op= $F ; $Fvar $op= $F ; $Vloose = $Vnew
    3| %a:Vloose, %b:Vloose = %b, %a ; $Vname $op= $V ; $Lout.append($F) ; $Fvar = $F
    2| $Mout[$i][$j] = $F ; $Mout[$i] = $W ; $Vout[:] = $V ; $Vout[$slice] $op= $F ; $Vloose $op= $V ; $Ivar += $I % 7
    2| %a:Vout[1:] = %a[:-1] ; %a:Vout[:-1] $op= %a[1:] ; $Vout[%a:slice] = $V[%a] ; $Vout[$K] $op= $V ; $Spin[:] = $F
    %a:Vloose = %a $op $V ; %a:Vout[::-1] = %a ; $Vout[%a:slice] += $V[%a] ; $Vout[$K] = $F ; $Vout[$Q] = $F
    $Vout[%a:Q] $op= $V[%a] ; $Vname /= 2 ; $Vname -= $F ; $Wpin[$j] = $F ; $Wpin[...] += $W ; $Spin[::2] *= $F
    %a:Vout[%b:i], %a[%c:i] = %a[%c], %a[%b] ; %a:Mout[%b:i], %a[%c:i] = %a[%c], %a[%b] ; %a:Mout[[0, -1]] = %a[[-1, 0]]
    $Mout[:, $j] $op= $V ; $Mout[$slice, $slice] = $F ; $Mout[$slice] += $W ; $Mname $op= $M ; $Mname -= $Wpin
    %a:Mout[1:, :-1] = %a[:-1, 1:] ; $Mout[$K, $N % m] += $V ; $Mout[$Q] = $W ; $Mloose = $Mnew ; $Mout.T[$j] = $V
    %a:Mout[%a > 0.137] *= 0.5 ; $Mloose $op= $V[:, None] ; np.fill_diagonal($Mout, $F) ; $Mout[:2, :2] = $M[:2, :2].T
    np.add.at($Vout, $K, $V) ; $binary($V, $V, out=$Vout) ; $Vout.fill($F) ; $Vout.sort() ; np.copyto($Vout, $V)
    smooth($V, $Vout) ; smooth(%a:Vout, %a) ; bump($Vout, $i, $F)
    halved($Mout) ; carry($Vout, $I % n) ; rebound($Vout)
    $Ivar = $I % 23 - 11 ; $Ivar //= $d ; $Ivar %= $d ; $Bvar = $B ; %a:Fvar, %b:Fvar = %b, %a + $F ; $Fvar /= 2
    $Nout[$i] = $I % 9 ; $Nout[$i] += 1 ; $Nout[$K] -= 1 ; $Nout[:] //= $d ; $Nout[$i] = 3 * math.sin($F) + 0.113
    $Qout[$i] = $B ; $Qout[$slice] = $B ; $Qout[:] ^= $Q
    $Vout[$i] = $I ; %a:Sloose = np.append(%a, $F) ; $Sloose = -$S[:9]
    $Lout[$I % 2 - 1] $op= $F ; $Lout[0] = $F ; $Lout += [$F, $F]
    $Lout.extend($W) ; record($Lout, $F) ; $Lout.reverse()
    $Lout.insert($I, $F) ; out += %a:Lout.pop() if len(%a) > 1 else 0.5 ; $Lout.sort()
    $Aout.append($Vnew) ; $Aout[-1][$i] = $F ; $Aout[$I % 2 - 1] += $V ; $Aout[0] = $Vnew ; %a:Aout.append(%a[-1] * $F)
    $D["s"] $op= $F ; $D["s"] = $F ; $D["v"] += $V ; $R.s = $F ; $R.v *= $F ; $R.push($F) ; out += $F
    2| $Gout[$e][$e] $op= $F ; $Gout[$e].append($F) ; $Gout.append($Lnew) ; $Gout[$e] = $Lnew ; record($Gout[$e], $F)
    2| $Oout[$e].push($F) ; $Oout[$e].s = $F
    2| $Oout[$e].v[$i] = $F ; $Oout[$e].v = $Vnew ; $Oout.append(State($Vnew, $F))
""")

DARING = forms("""
    @+v:Vname = $Vout if $B else $Vout ; @+v:Vname = $Vloose ; @+v:Vname = $Aout[$I % 2 - 1] ; $Vname = $Vnew
    $Vname = $Vout ; $Vloose = $Vout ; $Vloose = $V ; %a:Vname, %b:Vname = %b, %a ; $Aout.append($Vout) ; $Mname = $Mout
    $D["v"] = $Vout ; $R.v = $Vnew ; @+vs:Aout = [$Vout, $Vout] ; @+vs:Aout = [$Vnew] * 2 ; @+vs:Aout = list($Mout.T)
    $Aout[$I % 2 - 1] = $Vout ; $Lout = $Lnew ; $Lout = $Lout ; $Aout = $Aout[::-1] ; $Aout.reverse()
    @+v:Spin = $Mout.ravel() ; @+v:Spin = $Mout.reshape(-1) ; @+v:Spin = $Vout.ravel() ; $Mloose = $Mout[::-1]
    2| @+items:Lout = $Gout[$e] ; @+o:R = $Oout[$e] ; @+v:Vname = $Oout[$e].v ; $Gout[$e] = $Lout ; $Oout[$e] = $R
    $Gout.append($Lout) ; $Oout.append($R) ; $Oout[$e].v = $Vout
    $Oout.reverse() ; $Gout.insert($I, $Lnew) ; $Aout.insert(0, $Vnew)
    %a:Oout[0], %a[-1] = %a[-1], %a[0] ; %a:Gout[0], %a[$e] = %a[$e], %a[0] ; %a:Aout[0], %a[-1] = %a[-1], %a[0]
    @+o:R = $R if $B else $R ; @+items:Lout = $Lout if $B else $Lout ; @+d:D = $D if $B else $D ; @+grid:Gout = $Gout[:]
    @+o:R = %a:Oout.pop() if len(%a) > 1 else %a[0] ; @+v:Vname = %a:Aout.pop() if len(%a) > 1 else %a[0]
""")

# After `->` comes an indented line, and after `<-` one that is not.
COMPOUNDS = forms("""
    6| if $B: -> $block ; for @i:i in range(n): -> $loop
    4| if $B: -> $block <- else: -> $block
    2| for @j:j in range(m): -> $loop ; for @e:F in $V: -> $loop ; for @row:Wpin in $Mpin: -> $loop
    2| for @i:i in range(n - 1, -1, -1): -> $loop ; for @e:I in range($I % 4): -> $loop
    2| @c:I = 0 <- while @c < 4 and $$B: -> @c += 1 -> $loop
    if $B: -> $block <- elif $B: -> $block <- else: -> $block
    for @i:i in range(1, n, 2): -> $loop
    for @i:i in range($i, $i): -> $loop ; for @i:i in reversed(range(n)): -> $loop
    for @e:I in range($I % 7 - 3, $I % 7 - 3, $d): -> $loop ; for @i:i in $K: -> $loop ; for @e:F in $S[:5]: -> $loop
    for @i:i, @e:F in enumerate($V): -> $loop ; for @e:F, @row:W in zip($V, $M): -> $loop ; for @e:F in $L[:5]: -> $loop
    for @v:Vname in ($Vpin, $Vpin): -> $loop ; for @v:Vname in $Mpin.T: -> $loop ; for @e:F in reversed($W): -> $loop
    for @v:V in $Aout: -> @v[$i] += $F ; for @e:F in $L: -> out = 0.5 * out + $$F ; for @e:S in rows: -> $loop
    for @i:i, @j:j in itertools.product(range(2), range(m)): -> $loop
    for @i:i in range(n): -> $loop -> if $$B: break <- else: -> $block
    @c:I = $I % 5 <- while @c: -> @c -= 1 -> $loop <- else: -> $block
    @c:I = 0 <- while True: -> @c += 1 -> if @c > 3 or $$B: break -> $loop
    @e:F = 1.0 + abs(math.sin($F)) <- while @e > 0.313: -> @e *= 0.5 -> $loop
    @+items:Lout = [] <- for @i:i in range(n): -> @items.append($$F) -> $loop
    @+vs:Aout = [] <- for @j:j in range(m): -> $loop -> @vs.append($$Vnew)
    @+v:Vloose = 0 <- for @j:j in range(m): -> @v = @v + $$V
    if $B: -> @+t:Fvar = $F <- else: -> $block -> @t = $I
    if $B: -> @+v:Vloose = $Vnew <- else: -> @v = $Vnew
    @best:none = None <- for @e:F in $V: -> if @best is None or $$B: @best = @e <- out += @best
    for @o:R in $Oout[:3]: -> $loop ; for @o:R in $Oout: -> @o.push($$F) ; for @items:L in $Gout: -> @items.append($F)
    for @e:F in running($V): -> $loop ; match $I % 3: -> case 0: ->     $Fvar += 1 -> case 1 | 2 if $B: ->     out -= $F
    2| def @+g:Fn(@e:F): -> out = 0.0 -> $body -> return out + $$F
    def @g:none(@v:Vname, @e:F=$F): -> out = 0.0 -> $body -> return out <- out += @g($Vpin) + @g($Vpin, $F)
    def @+g:Fn(@e:F): -> nonlocal %a:Fvar -> %a = 0.5 * %a + @e -> return %a
""")

JUMPS = forms("""
    if $B: -> break ; if $B: -> continue ; if $B: -> $block -> break ; if $B: -> $block -> continue
    if $B: -> $block <- else: -> continue ; if $B: -> break <- elif $B: -> continue
""")

EXITS = forms("""
    8| if $B: -> return $result ; if $B: -> $block -> return $result
    assert $B or $B or $B, "planted" ; if $B and $B and $B: -> raise ValueError("planted")
""")

# What the end of a block adds to `out` for each of its variables, so that none goes unobserved.
OBSERVED = {
    **dict.fromkeys(["Fvar", "Ivar", "Bvar"], "0.3 * {}"),
    **dict.fromkeys(["Vname", "Vloose", "Wpin", "Spin", "Sloose", "Mname", "Mloose"], "mix({})"),
    **dict.fromkeys(["Nout", "Qout", "Lout", "Aout"], "mix({})"),
    "D": '{0}["s"] + mix({0}["v"])',
    "R": "{0}.s + mix({0}.v)",
    "P": "mix({}.v)",
    "Fn": "{}(s)",
    "Gout": "mix([mix(each) for each in {}])",
    "Oout": "mix([each.s + mix(each.v) for each in {}])",
}

# What a function returns beside its float.
EXTRAS = forms(
    "$V ; $M ; $N ; $Q ; $I ; $B ; $S ; $L ; $A ; State($V, $F) ; Pair($F, $V) ; dict(count=$I, row=$W) ; $Gnew ; $Onew"
)
