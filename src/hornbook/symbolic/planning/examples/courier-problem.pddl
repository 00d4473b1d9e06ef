; The way over the hill takes fewer steps. Opening the road to the farm takes fewer minutes.
(define (problem morning-round)
  (:domain courier)
  (:objects depot mill hill farm - place
            seed eggs - parcel)
  (:init (here depot) (lies seed depot) (lies eggs farm) (lies key mill)
         (closed mill farm) (closed farm mill)
         (= (minutes depot mill) 5) (= (minutes mill depot) 5)
         (= (minutes mill farm) 5) (= (minutes farm mill) 5)
         (= (minutes depot hill) 30) (= (minutes hill depot) 10)
         (= (minutes hill farm) 10) (= (minutes farm hill) 30)
         (= (total-cost) 0))
  (:goal (and (lies seed farm) (lies eggs depot)))
  (:metric minimize (total-cost)))
