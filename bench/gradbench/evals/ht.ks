; Hand tracking: how far measured points are from their places on the skin of a posed hand.
; theta holds the hand's rotation and translation, then four angles for each of five fingers.

(import "lib/affine.ks")

; For each bone: its parent or -1, its frame at rest in the parent's, and the inverse of its frame at rest in the hand's.
(deftype Skeleton (Tuple (Vec Integer) (Tensor 3 Float) (Tensor 3 Float)))

; The vertices at rest, how much each bone moves each vertex, the triangles, and whether the hand is mirrored.
(deftype Skin (Tuple (Tensor 2 Float) (Tensor 2 Float) (Tensor 2 Integer) Bool))

; The hand, the measured points, and the vertex or triangle to which each corresponds.
(deftype Scene (Tuple Skeleton Skin (Tensor 2 Float) (Vec Integer)))

; How far a bone bends and spreads. After the wrist come four bones for each finger: the first is fixed, and only the
; second spreads.
(def joint_angles V2 ((theta : Vec Float) (bone : Integer))
  (let ((finger (div (sub bone 1) 4))
        (joint (mod (sub bone 1) 4))
        (first (add 6 (mul 4 finger))))
    (if (or (lt joint 1) (gte finger 5))
        (tuple 0.0 0.0)
        (if (eq joint 1)
            (tuple (index first theta) (index (add first 1) theta))
            (tuple (index (add first joint) theta) 0.0)))))

; Carries a map into the frame of `bone` on through its ancestors, to the frame of the hand.
(def to_hand_frame Affine ((parents : Vec Integer) (relatives : Vec Affine) (bone : Integer) (so_far : Affine))
  (if (lt bone 0)
      so_far
      (to_hand_frame parents relatives (index bone parents) (compose (index bone relatives) so_far))))

; How each bone moves from its place at rest.
(def bone_motions (Vec Affine) ((theta : Vec Float) (skeleton : Skeleton))
  (let (((parents rest_relatives inverse_rest_absolutes) skeleton)
        (relatives (build (size parents) (lam (bone : Integer)
          (let ((bend spread) (joint_angles theta bone))
            (compose (affine_at bone rest_relatives) (compose (about_z spread) (about_x bend))))))))
    (build (size parents) (lam (bone : Integer)
      (to_hand_frame parents relatives bone (affine_at bone inverse_rest_absolutes))))))

(def hand_motion Affine ((theta : Vec Float) (is_mirrored : Bool))
  (let (rotation (tuple (index 0 theta) (index 1 theta) (index 2 theta)))
    (tuple (rotate rotation (tuple (if is_mirrored -1.0 1.0) 0.0 0.0))
           (rotate rotation (tuple 0.0 1.0 0.0))
           (rotate rotation (tuple 0.0 0.0 1.0))
           (tuple (index 3 theta) (index 4 theta) (index 5 theta)))))

; Linear blend skinning.
(def posed_vertices (Vec V3) ((theta : Vec Float) (skeleton : Skeleton) (skin : Skin))
  (let (((rest_vertices weights _ is_mirrored) skin)
        (bones (bone_motions theta skeleton))
        (hand (hand_motion theta is_mirrored)))
    (build (get$1$2 (size weights)) (lam (vertex : Integer)
      (let (at_rest (v3_at vertex rest_vertices))
        (move_point hand (sumbuild (size bones) (lam (bone : Integer)
          (ts_scale (index (tuple vertex bone) weights) (move_point (index bone bones) at_rest))))))))))

(def point_in_triangle V3 ((vertices : Vec V3) (triangles : Tensor 2 Integer) (triangle : Integer) (barycentric : V2))
  (let ((u v) barycentric)
    (ts_add (ts_add (ts_scale u (index (index (tuple triangle 0) triangles) vertices))
                    (ts_scale v (index (index (tuple triangle 1) triangles) vertices)))
            (ts_scale (sub (sub 1.0 u) v) (index (index (tuple triangle 2) triangles) vertices)))))

(def has_triangles Bool (us : Tensor 2 Float)
  (gt (get$1$2 (size us)) 0))

; Row i of us places point i within its triangle. If us has no rows, the points correspond to vertices instead.
(def objective (Vec V3) ((theta : Vec Float) (us : Tensor 2 Float) (scene : Scene))
  (let (((skeleton skin points correspondences) (stop_gradient scene))
        (vertices (posed_vertices theta skeleton skin)))
    (build (size correspondences) (lam (i : Integer)
      (sub (v3_at i points)
           (if (has_triangles us)
               (point_in_triangle vertices (get$3$4 skin) (index i correspondences) (v2_at i us))
               (index (index i correspondences) vertices)))))))

; Its gradient is the zero tangent of a scene.
(def constant Float (scene : Scene) 0.0)

; A point's error depends on no other point's row of us, so one column serves all the first coordinates in us, and one
; all the second. A column for each element of theta follows.
(def jacobian_columns (Vec (Vec V3)) ((theta : Vec Float) (us : Tensor 2 Float) (scene : Scene))
  (let ((us_columns (if (has_triangles us) 2 0))
        (d_scene ([grad constant] scene)))
    (build (add us_columns (size theta)) (lam (column : Integer)
      (let ((d_theta (deltaVec (size theta) (sub column us_columns) 1.0))
            (d_us (build (size us) (lam (at : Tuple Integer Integer) (delta (get$2$2 at) column 1.0)))))
        ([fwd objective] (tuple theta us scene) (tuple d_theta d_us d_scene)))))))
