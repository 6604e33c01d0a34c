; Sparse Jacobians and Hessians.
;
; Columns that share no row have one colour, and one product with the matrix gives them all. A few long rows would need
; a colour for each column, so those are left out, and coloured among themselves for products with the transpose.
; A colouring holds the colour of each column. If there are long rows, -2 follows, and then the colour of each row, with
; -1 for the others.

(deftype Entries (Tuple Indices Indices))
(deftype Pattern (Tuple Indices Indices Indices))
; Where the items of each key start, and the items.
(deftype Groups (Tuple Indices Indices))

(def $largest Integer (v : Indices) (if (== (size v) 0) 0 (index (imax (map (lam k (to_float k)) v)) v)))
(def $tally Indices ((count : Integer) (keys : Indices)) (scatter_add count keys (constVec (size keys) 1)))

(def $group Groups ((count : Integer) (keys : Indices) (items : Indices))
  (iterate (size keys)
    (lam ((starts placed) k)
      (let ((key (index k keys))
            (place (- (index key starts) 1)))
        (tuple (set key place starts) (set place (index k items) placed))))
    (tuple (cumsum ($tally (+ count 1) keys)) (constVec (size keys) 0))))

(def $fold_group 'a ((f : Lam (Tuple 'a Integer) 'a) (a : 'a) (groups : Groups) (key : Integer))
  (let (((starts items) groups)
        (first (index key starts)))
    (iterate (- (index (+ key 1) starts) first) (lam (b k) (call f b (index (+ first k) items))) a)))

; Each column takes the least colour that no other in its rows has. Element c + 1 of `barred` is the last column that
; could not take colour c.
(def $colour_columns Indices ((entries : Entries) (height : Integer) (width : Integer))
  (let (((rows columns) entries)
        (by_row ($group height rows columns))
        (by_column ($group width columns rows)))
    (get$1$2 (iterate width
               (lam ((colours barred) j)
                 (let (barred ($fold_group (lam (b i)
                                             ($fold_group (lam (b k) (set (+ (index k colours) 1) j b)) b by_row i))
                                           barred by_column j))
                   (tuple (set j (while (lam c (== (index (+ c 1) barred) j)) (lam c (+ c 1)) 0) colours) barred)))
               (tuple (constVec width -1) (constVec (+ width 2) -1))))))

; The length above which a row counts as long. Each of the halvings of the longest is judged by the least colours that it
; could lead to.
(def $long_row Integer ((entries : Entries) (lengths : Indices) (width : Integer))
  (let (((rows columns) entries)
        (longest ($largest lengths)))
    (get$2$3 (while (lam (limit _ _) (> limit 0))
               (lam (limit best fewest)
                 (let ((half (/ limit 2))
                       (colours (+ ($largest (map (lam length (if (> length half) 0 length)) lengths))
                                   ($largest (scatter_add width
                                                          columns
                                                          (map (lam i (if (> (index i lengths) half) 1 0)) rows))))))
                   (if (< (* 2 colours) fewest) (tuple half half colours) (tuple half best fewest))))
               (tuple longest longest longest)))))

(def $with_colouring Pattern ((entries : Entries) (height : Integer) (width : Integer))
  (let (((rows columns) entries)
        (lengths ($tally height rows))
        (limit ($long_row entries lengths width))
        (is_long (map (lam length (> length limit)) lengths))
        ; For the columns, and then for the rows.
        (sides (build (if (> ($largest lengths) limit) 2 1) (lam side
          (let ((kept (filter (lam k (== (index (index k rows) is_long) (== side 1))) (range (size rows))))
                (own_rows (gather rows kept))
                (own_columns (gather columns kept)))
            ($colour_columns (if (== side 0)
                                 (tuple (tuple own_rows own_columns) height width)
                                 (tuple (tuple own_columns own_rows) width height))))))))
    (tuple rows columns
           (if (== (size sides) 1)
               (index 0 sides)
               (concat (concat (index 0 sides) (Vec_init -2))
                       (map2 (lam (long colour) (if long colour -1)) is_long (index 1 sides)))))))

(def $count_colours Integer (colours : Indices) (if (== (size colours) 0) 0 (+ ($largest colours) 1)))
(def $seed Vector ((colours : Indices) (colour : Integer)) (map (lam c (bool_to_float (== c colour))) colours))

; The colours of the columns and of the rows.
(def $split_colouring Entries ((pattern : Pattern) (width : Integer))
  (let ((colouring (get$3$3 pattern))
        (has_rows (!= (size colouring) width))
        (fits (|| (not has_rows) (&& (> (size colouring) width) (== (index width colouring) -2))))
        (columns ($require fits "the pattern was found for another number of inputs" width))
        (first_row (if has_rows (+ columns 1) columns)))
    (tuple (slice 0 columns colouring) (slice first_row (- (size colouring) first_row) colouring))))

; The entries, from element i of the product for a colour of columns, and element j of that for a colour of rows.
(def $decompress Vector ((pattern : Pattern) (width : Integer) (by_column : Lam (Tuple Integer Integer) Float)
                         (by_row : Lam (Tuple Integer Integer) Float))
  (let ((of_columns of_rows) ($split_colouring pattern width))
    (map2 (lam (i j)
            (if (&& (> (size of_rows) 0) (>= (index i of_rows) 0))
                (call by_row (index i of_rows) j)
                (call by_column (index j of_columns) i)))
          (get$1$3 pattern) (get$2$3 pattern))))

(def jacobian_values Vector ((f : Lam Vector Vector) (pattern : Pattern) (x : Vector))
  (let (((of_columns of_rows) ($split_colouring pattern (size x)))
        (forward (build ($count_colours of_columns) (lam c (jvp f x ($seed of_columns c)))))
        (reverse (build ($count_colours of_rows) (lam c (vjp f x ($seed of_rows c))))))
    ($decompress pattern (size x) (lam (c i) (index i (index c forward))) (lam (c j) (index j (index c reverse))))))

(def hessian_values Vector ((f : Lam Vector Float) (pattern : Pattern) (x : Vector))
  (let (((of_columns of_rows) ($split_colouring pattern (size x)))
        (count ($count_colours of_columns))
        (products (build (+ count ($count_colours of_rows)) (lam c
          ($hessian_times f x (build (size x) (lam j
            (bool_to_float (if (< c count) (== (index j of_columns) c) (== (index j of_rows) (- c count)))))))))))
    ($decompress pattern
                 (size x)
                 (lam (c i) (index i (index c products)))
                 (lam (c j) (index j (index (+ count c) products))))))

(def jacobian_pattern Pattern ((f : Lam Vector Vector) (x : Vector))
  ($with_colouring ($sparsity ($covering f) x) (size ($value_of f x)) (size x)))

(def hessian_pattern Pattern ((f : Lam Vector Float) (x : Vector))
  ($with_colouring ($sparsity ($covering f) x) (size x) (size x)))

(def sparse_jacobian (Tuple Indices Indices Vector) ((f : Lam Vector Vector) (x : Vector))
  (let (pattern ($with_colouring ($sparsity f x) (size ($value_of f x)) (size x)))
    (tuple (get$1$3 pattern) (get$2$3 pattern) (jacobian_values f pattern x))))

(def sparse_hessian (Tuple Indices Indices Vector) ((f : Lam Vector Float) (x : Vector))
  (let (pattern ($with_colouring ($sparsity f x) (size x) (size x)))
    (tuple (get$1$3 pattern) (get$2$3 pattern) (hessian_values f pattern x))))
