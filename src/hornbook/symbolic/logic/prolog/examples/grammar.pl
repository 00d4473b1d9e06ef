% Prolog was made for parsing. Try: hornbook query grammar "phrase(sentence(Tree), [the, cats, see, a, dog])"
sentence(s(Subject, Action)) --> noun_phrase(Number, Subject), verb_phrase(Number, Action).
noun_phrase(Number, np(D, N)) --> [D, N], { determiner(D, Number), noun(N, Number) }.
verb_phrase(Number, vp(V, Object)) --> [V], { verb(V, Number) }, noun_phrase(_, Object).

determiner(the, _).   determiner(a, one).
noun(cat, one).       noun(cats, many).     noun(dog, one).   noun(dogs, many).
verb(sees, one).      verb(see, many).
