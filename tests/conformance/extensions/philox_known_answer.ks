; With a counter and a key of zeros, the published first word of Philox4x32-10 is 0x6627e8d5.
(def main Integer () (print (to_integer (* 65536.0 (random_uniform 0 0))) "\n"))
