; A courier carries one thing at a time between villages. A closed road must be opened, which takes the key.
(define (domain courier)
  (:requirements :strips :typing :equality :negative-preconditions :action-costs)
  (:types place item - object
          parcel - item)
  (:constants key - item)
  (:predicates (here ?p - place) (lies ?i - item ?p - place) (carrying ?i - item) (laden) (closed ?a ?b - place))
  (:functions (minutes ?a ?b - place) (total-cost))

  ; There is no road where the problem gives no minutes.
  (:action ride
    :parameters (?from ?to - place)
    :precondition (and (here ?from) (not (= ?from ?to)) (not (closed ?from ?to)))
    :effect (and (not (here ?from)) (here ?to) (increase (total-cost) (minutes ?from ?to))))

  (:action open
    :parameters (?from ?to - place)
    :precondition (and (here ?from) (carrying key) (closed ?from ?to))
    :effect (and (not (closed ?from ?to)) (not (closed ?to ?from)) (increase (total-cost) 2)))

  (:action collect
    :parameters (?i - item ?p - place)
    :precondition (and (here ?p) (lies ?i ?p) (not (laden)))
    :effect (and (not (lies ?i ?p)) (carrying ?i) (laden) (increase (total-cost) 1)))

  (:action leave
    :parameters (?i - item ?p - place)
    :precondition (and (here ?p) (carrying ?i))
    :effect (and (not (carrying ?i)) (not (laden)) (lies ?i ?p) (increase (total-cost) 1))))
