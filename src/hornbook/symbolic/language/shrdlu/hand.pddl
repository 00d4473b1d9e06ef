; One hand, which lifts one thing at a time. A block carries one thing; the table and a box carry any number.
(define (domain hand)
  (:requirements :strips :typing)
  (:types block pyramid - movable
          table box - surface)
  (:predicates (on ?x - movable ?y) (clear ?x - movable) (holding ?x - movable) (free) (may-rest ?x - movable ?y))

  (:action take-off
    :parameters (?x - movable ?y - block)
    :precondition (and (free) (clear ?x) (on ?x ?y))
    :effect (and (holding ?x) (clear ?y) (not (free)) (not (clear ?x)) (not (on ?x ?y))))

  (:action take-from
    :parameters (?x - movable ?y - surface)
    :precondition (and (free) (clear ?x) (on ?x ?y))
    :effect (and (holding ?x) (not (free)) (not (clear ?x)) (not (on ?x ?y))))

  (:action put-on
    :parameters (?x - movable ?y - block)
    :precondition (and (holding ?x) (clear ?y) (may-rest ?x ?y))
    :effect (and (free) (clear ?x) (on ?x ?y) (not (holding ?x)) (not (clear ?y))))

  (:action put-down
    :parameters (?x - movable ?y - surface)
    :precondition (and (holding ?x) (may-rest ?x ?y))
    :effect (and (free) (clear ?x) (on ?x ?y) (not (holding ?x)))))
