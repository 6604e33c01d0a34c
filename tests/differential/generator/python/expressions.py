"""The forms of each kind of expression. Arrays have the sizes `n`, at least 3, and `m`, at least 2.

F, I, B     a float, an int, a bool          i, j        an index below n or m, which may be negative
V, W, M     floats: (n,), (m,), (n, m)       S           a vector of any length, even 0
N, K, Q     n ints, n indices, n bools       L, A        a list of floats, and one of V; neither is empty
G, O        a list of L, and one of State    e           an index into a list

A kind that ends in `new` shares memory with nothing, and one in `out` may be written. See `statements.py` for the rest.
"""

from generator.python.grammar import forms

# A float is compared, or rounded, at an odd offset, so that rounding errors do not decide a tie.
EXPRESSIONS = {
    "c": forms("0.5 ; (-1.25) ; 2.0 ; 0.3 ; (-0.7) ; 1.0 ; 0.0 ; math.pi"),
    "d": forms("2 ; 3 ; -2 ; -3 ; 5 ; (abs($I) + 1) ; (-1 - $I % 3)"),
    "i": forms("0 ; 1 ; 2 ; -1 ; -2 ; -3 ; (n - 1) ; (-n) ; ($I % n) ; ($I % n - n) ; ($I % -n) ; $K[$i] ; (-1 - $i)"),
    "j": forms("0 ; 1 ; -1 ; -2 ; (m - 1) ; ($I % m) ; ($I % m - m)"),
    "e": forms("0 ; -1 ; ($I % 2 - 1)"),
    "bound": forms("1 ; 2 ; -1 ; -2 ; 0 ; 20 ; -20 ; None ; None ; $i ; $I"),
    "slice": forms("""
        $bound:$bound ; $bound: ; :$bound ; $bound:$bound:2 ; $bound:$bound:-1 ; $bound::-2 ; :$bound:-3 ; ::2
        $bound:$bound:1 + $I % 3
    """),
    "ufunc": forms(
        "np.sin ; np.cos ; np.tanh ; np.arctan ; np.abs ; np.negative ; np.arcsinh ; special.expit ; special.erf"
    ),
    "binary": forms("np.add ; np.subtract ; np.multiply ; np.maximum ; np.minimum ; np.logaddexp ; np.fmax"),
    "reduce": forms("np.sum ; np.mean ; np.max ; np.min ; np.var ; np.ptp ; np.median ; special.logsumexp"),
    "op": forms("+ ; - ; *"),
    "order": forms("< ; > ; <= ; >="),
    "Fn": forms("math.sin ; math.atan ; np.tanh ; abs ; scaler($F) ; (lambda @e:F: $$F) ; functools.partial(max, $F)"),
    "F": forms("""
        3| $c ; ($F $op $F) ; $V[$i] ; $M[$i, $j] ; $Fn($F)
        2| $M[$i][$j] ; $W[$j] ; ($F if $B else $F) ; $L[$I % 2 - 1] ; ($F * $I) ; mix($S) ; $reduce($V)
        (-$F) ; ($F / (1.5 + $F ** 2)) ; ($I / $d) ; float($I) ; ($F + $B) ; ($F * 0.5) ** 2 ; (1.5 + abs($F)) ** -1
        min($F, $F) ; max($F, $F, $c) ; max($V) ; min($L) ; sum($L) ; sum($S, 0.0) ; (($F + 0.113) % 0.73)
        (($F + 0.113) // -0.73) ; math.sqrt(1 + $F ** 2) ; math.exp(-abs($F)) ; math.log(2 + math.cos($F))
        math.hypot($F, 1.0) ; math.atan2($F, 1.5) ; math.copysign(0.5, $F + 0.113) ; math.lgamma(2 + math.sin($F))
        $S.sum() ; $M.mean() ; $reduce($M) ; np.prod(np.cos($S)) ; ($V @ $V) ; np.dot($W, $W) ; np.trace($M)
        np.linalg.norm($V + np.arange(n) / 7) ; np.std($V + np.arange(n) / 7) ; np.einsum("i,ij,j", $V, $M, $W)
        np.trapezoid($V) ; np.interp($F + 0.113, np.arange(n) - 1.0, $V) ; np.polyval($W, np.tanh($F))
        np.linalg.slogdet(definite($M))[1] ; np.quantile($V, 0.3) ; TABLE[$I % 4] ; $M.ravel()[$I % (n * m)]
        sum($$F for @e:F in $V) ; sum($$F for @e:i in range(n) if $$B) ; max($$F for @e:j in range(m))
        sum($$F for @e:i in range(n) for @g:j in range(@e % m)) ; sum($$F for @e:F, @g:F in zip($V, $S))
        max($L, key=lambda @e:F: math.sin(@e)) ; functools.reduce(lambda @e:F, @g:F: 0.5 * @e + $$F, $V)
        ($F, $F, $F)[$I % 3] ; mix($L) ; mix($A) ; mix($M) ; twice($Fn, $F) ; tree_sum($V, 0, n) ; mix(rows[$I % 2])
        bump($Vout, $i) ; bump($Vout, amount=$F, i=$i) ; $D["s"] ; $R.s ; $R.ends ; $P.s ; $P[0] ; r.s
        $G[$e][$e] ; $O[$e].s ; sum(running($V)) ; (math.sin if $B else math.cos)($F) ; sum(map(sum, $G))
    """),
    "I": forms("""
        4| 1 ; 2 ; -3 ; n ; $i ; ($I $op $I) ; ($I // $d) ; ($I % $d)
        0 ; 7 ; m ; (-$I) ; abs($I)
        min($I, $I) ; max($I, $I) ; ($I if $B else $I) ; int($B) ; ($B + 1) ; ($I % 5) ** 2
        int(3 * math.sin($F) + 0.113) ; math.floor(3 * math.sin($F) + 0.113) ; round(3 * math.sin($F) + 0.113)
        len($S) ; len($L) ; len($A) ; $M.size ; $M.shape[-1] ; $N[$i] ; $N.sum() ; $N.max() ; $Q.sum() ; np.argmax($N)
        np.argmin($V + np.arange(n) / 137) ; np.count_nonzero($N) ; first_above($V, $F + 0.137) ; divmod($I, $d)[$I % 2]
        ($I & $I) ; ($I | 5) ; ($I ^ $I) ; ($I >> 1) ; ($I << 2) ; (~$I) ; ($I or $I) ; ($I and $I) ; math.gcd($I, 12)
        len(range($I, $I, $d)) ; sum(1 for @e:F in $V if $$B) ; np.searchsorted(np.sort($V), $F + 0.137)
    """),
    "B": forms("""
        6| ($F $order $F + 0.137) ; ($V[$i] > 0.137) ; ($I $order $I) ; ($I % 2 == 0)
        ($I != $I) ; ($B and $B) ; ($B or $B) ; (not $B) ; (-1 < $I <= $I) ; $Q[$i] ; $Q.any() ; np.all($Q) ; bool($I)
        any($$B for @e:F in $V) ; all($$B for @e:i in range(n)) ; ($I in (0, 2, -1)) ; ($I not in $N) ; ($B ^ $B)
    """),
    "V": forms("""
        9| $Vnew
        3| $Vout
        $V[::-1] ; $M[:, $j] ; $M.T[$j] ; ($V if $B else $V) ; same($V) ; $A[$I % 2 - 1] ; $P.v ; r.v ; np.flip($V)
        $O[$e].v
    """),
    "Vnew": forms("""
        4| $V.copy() ; ($V $op $V) ; ($F $op $V) ; $ufunc($V)
        2| $V[$K] ; ($M @ $W) ; $reduce($M, axis=1) ; np.where($Q, $V, $F) ; $binary($V, $V)
        np.zeros(n) ; np.ones_like($V) ; np.full(n, $F, float)
        np.linspace($F, $F, n) ; np.array($V) ; (-$V) ; ($V * $N)
        ($V / (1 + $V ** 2)) ; ($N / $d) ; $N.astype(float) ; ($V * $Q) ; np.clip($V, -0.613, 0.887) ; np.cumsum($V)
        np.sort($V) ; np.roll($V, $I) ; np.cumprod(np.cos($V)) ; np.take($V, $K) ; $M[$K, $N % m] ; $M[$K, $j]
        np.array([$$F for @e:F in $V], float) ; np.array([$$F for @e:i in range(n)], float) ; special.softmax($V)
        np.concatenate([$V[%a:i:], $V[:%a]]) ; np.append($V[1:], $F) ; np.pad($V[1:-1], 1, "edge") ; np.gradient($V)
        np.diff($V, prepend=0.0) ; np.convolve($V, TABLE[:3], "same") ; np.bincount($K % n, $V, n) ; rebound($V)
        np.einsum("ij,ij->i", $M, $M) ; np.maximum.accumulate($V)
        sum($A) ; np.mean($A, axis=0) ; (($V + 0.113) % 0.73)
        np.select([$Q, $Q], [$V, $V], 0.5) ; np.insert(np.delete($V, $i), $I % n, $F)
        np.log1p($V ** 2) ; np.exp(-$V ** 2)
    """),
    "Vout": forms("4| $Vpin\n$Vout[::-1] ; halved($Vout) ; $Mout[:, $j]"),
    "Vpin": forms("""
        2| $Vpin[::-1] ; $Mpin[:, $j] ; same($Vpin) ; $D["v"] ; $R.v
        $Vpin[:] ; $Vpin[...] ; $Mpin.T[$j] ; $Mpin[..., $j] ; np.asarray($Vpin) ; halved($Vpin) ; np.flip($Vpin)
        $Vpin[None][0] ; $Vpin.reshape(n, 1)[:, 0] ; $Vpin[:, None].squeeze(1) ; $P.v
    """),
    "W": forms("""
        3| $M[$i]
        ($V @ $M) ; $reduce($M, axis=0) ; $M.sum(-2) ; $ufunc($W)
        ($W $op $W) ; ($W * $F) ; $W[::-1] ; (np.arange(m) / 2)
        np.linalg.solve(definite($M), $W) ; np.linalg.cholesky(definite($M))[$j] ; np.diag(definite($M))
        linalg.solve_triangular(definite($M), $W) ; np.average($M, 0, 1 + $V ** 2)
    """),
    "Wpin": forms("3| $Mpin[$i]\n$Wpin[::-1] ; $Mpin[$i, :] ; $Mpin.T[:, $i]"),
    "M": forms("5| $Mnew\n$M[::-1] ; $M[:, ::-1] ; ($M if $B else $M) ; np.broadcast_to($W, (n, m)) ; $Mout"),
    "Mnew": forms("""
        3| $M.copy() ; ($M $op $M) ; ($M $op $W) ; ($V[:, None] $op $M) ; $ufunc($M)
        np.zeros((n, m)) ; np.outer($V, $W) ; ($V[:, None] $op $W[None, :]) ; $M[$K] ; np.cumsum($M, $I0) ; np.eye(n, m)
        ($M - $reduce($M, axis=$I0, keepdims=True)) ; np.sort($M, axis=$I0) ; np.roll($M, $I, $I0) ; np.tril($M)
        np.where($Q[:, None], $M, $W) ; np.stack([$$V for @e:j in range(m)], axis=1) ; np.tile($W, (n, 1))
        np.array([[$$F for @g:j in range(m)] for @e:i in range(n)], float) ; np.array([$$W for @e:W in $M])
        $M.T.flatten().reshape(n, m) ; ($M @ np.linalg.inv(definite($M))) ; special.log_softmax($M, axis=$I0)
        np.vstack([$M[1:], $W]) ; np.column_stack([$V, $M[:, 1:]]) ; ($M[:, :, None] * $M[:, None, :]).sum(axis=1)
        $M[$K[:, None], np.arange(m) - 1] ; np.take_along_axis($M, np.argsort($M + np.arange(m) / 137, 1), 1)
    """),
    "I0": forms("0 ; 1 ; -1"),
    "Mout": forms("$Mpin"),
    "Mpin": forms("$Mpin[::-1] ; $Mpin[:, ::-1] ; $Mpin.T.T ; same($Mpin) ; $Mpin[...]"),
    "S": forms("""
        5| $V[$slice]
        $S[$slice] ; $V[$Q] ; $M[$slice, $j]
        $M[$slice, $slice].ravel() ; $M[$Q].sum(axis=0) ; np.array($L) ; $ufunc($S)
        np.concatenate(($S, $S)) ; np.repeat($S, 2) ; $V[[0, -1, 0]] ; $M[$M > 0.137] ; np.diff($V) ; np.zeros($I % 4)
        np.array([$$F for @e:F in $V if $$B], float) ; np.array($L[$slice], float) ; $M.diagonal($I % 3 - 1)
        np.array(list(running($S)), float) ; np.array($G[$e], float)
    """),
    "Spin": forms("4| $Vpin[$slice]\n$Spin[$slice] ; $Mpin[$slice, $j] ; $Mpin[$i, $slice]"),
    "N": forms("3| $Nnew\n$N[::-1] ; $K"),
    "Nnew": forms("""
        2| ($N // $d) ; ($N % $d) ; ($N $op $I) ; ($N $op $N) ; $N.copy()
        np.arange(n) ; np.zeros(n, int) ; $N[$K] ; np.cumsum($N) ; np.cumsum($Q) ; $Q.astype(int) ; np.where($Q, $N, $I)
        (3 * np.sin($V) + 0.113).astype(int) ; np.abs($N) ; np.sign($N) ; np.sort($N) ; np.clip($N, -1, 2) ; ($N & 6)
        ($I // (1 + np.abs($N))) ; np.fmod($N, $d)
        np.array([$$I for @e:I in $N]) ; np.argmax($M + np.arange(m) / 137, 1)
    """),
    "K": forms("""
        ($N % n) ; ($N % n - n) ; np.argsort($N, kind="stable") ; np.arange(n)[::-1] ; (np.arange(n) - 1) ; $K[$K]
    """),
    "Q": forms(
        "3| ($V $order $F + 0.137)\n($N % 2 == 0) ; ($N $order $N) ; (~$Q) ; ($Q & $Q) ; ($Q | $Q) ; np.isin($N, $N)"
    ),
    "L": forms("$Lnew"),
    "Lnew": forms("""
        2| [$F] ; [$F, $F]
        ([$F] * n) ; list($V) ; $W.tolist() ; [$$F for @e:F in $L] ; ($L + $L[:2]) ; $L[::-1] ; sorted($L) ; [*$L, $F]
        list(map($Fn, $V)) ; ([$F] + [$$F for @e:F in $V if $$B])
    """),
    "Gnew": forms("[$Lnew] ; [$Lnew, $Lnew] ; [$$Lnew for @e:j in range(m)] ; $M.tolist()"),
    "Onew": forms("[State($Vnew, $F), State($Vnew, $F)] ; [State($$Vnew, @e) for @e:F in $W]"),
    "A": forms("$Anew ; [$V, $V] ; list($M.T)"),
    "Anew": forms("[$Vnew] ; [$Vnew, $Vnew] ; [$$Vnew for @e:j in range(m)]"),
}
