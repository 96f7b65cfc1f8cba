# All the R code of the bridge. Each function takes values and returns a named list of vectors
# and matrices in its package's own conventions, which convert.py translates. A CPDAG is always
# in pcalg's, with i -> j at [j, i].

labels_for <- function(x) paste0("V", seq_len(ncol(x)))
labelled <- function(dag) `dimnames<-`(dag, list(labels_for(dag), labels_for(dag)))
centred <- function(x, centre = TRUE) if (centre) sweep(x, 2, colMeans(x)) else x

# Leave the user's own stream of random numbers as it was.
with_seed <- function(seed, code) {
  if (!exists(".Random.seed", globalenv())) stats::runif(1)
  saved <- get(".Random.seed", globalenv())
  on.exit(assign(".Random.seed", saved, globalenv()))
  set.seed(seed, kind = "default", normal.kind = "default", sample.kind = "default")
  code
}

each_query <- function(pairs, given, separated) {
  v <- labels_for(given)
  one <- function(i) separated(v[pairs[i, 1]], v[pairs[i, 2]], v[given[i, ] == 1])
  list(separated = as.numeric(vapply(seq_len(nrow(pairs)), one, logical(1))))
}

base <- list(
  find = function(name, load) {
    tryCatch({
      if (load) loadNamespace(name) else find.package(name)
      list(version = utils::packageDescription(name)$Version)
    }, error = function(e) {
      list(r = format(getRversion()), home = R.home(), reason = conditionMessage(e))
    })
  },
  dataset = function(package, name) {
    items <- utils::data(package = package)$results[, "Item"] # "object", or "object (file)"
    objects <- sub(" .*", "", items)
    if (!name %in% objects) {
      stop(package, " has no data set '", name, "'. It has: ", toString(objects))
    }
    loaded <- new.env()
    file <- sub(".*\\((.*)\\)", "\\1", items[match(name, objects)])
    utils::data(list = file, package = package, envir = loaded)
    x <- loaded[[name]]
    if (!is.data.frame(x) && !is.atomic(x)) stop("'", name, "' is a ", class(x)[1], ", not a table")
    frame <- as.data.frame(x)
    if (is.null(dim(x))) names(frame) <- name
    if (!all(vapply(frame, function(v) is.atomic(v) && NCOL(v) == 1, logical(1)))) {
      stop("'", name, "' has columns that are themselves tables or lists")
    }
    plain <- function(v) if (is.numeric(v) || is.logical(v)) as.numeric(v) else as.character(v)
    found <- list(columns = lapply(frame, plain), levels = lapply(Filter(is.factor, frame), levels))
    if (stats::is.ts(x)) {
      found$index <- as.numeric(stats::time(x))
    } else if (!identical(rownames(frame), as.character(seq_len(nrow(frame))))) {
      found$index <- utils::type.convert(rownames(frame), as.is = TRUE, tryLogical = FALSE)
    }
    found
  }
)

evd <- list(fit_gpd = function(x, threshold) {
  fit <- evd::fpot(x, threshold)
  list(fit = c(fit$estimate, fit$std.err, -fit$deviance / 2))
})

extRemes <- list(fit_gpd = function(x, threshold) {
  fit <- extRemes::fevd(x, threshold = threshold, type = "GP")$results
  list(fit = c(fit$par, sqrt(diag(solve(fit$hessian))), -fit$value))
}, taildep = function(x, y, q) list(chi = extRemes::taildep(x, y, q, type = "chi")))

as_dagitty <- function(dag) {
  v <- labels_for(dag)
  arcs <- which(dag == 1, arr.ind = TRUE)
  statements <- c(v, sprintf("%s -> %s", v[arcs[, 1]], v[arcs[, 2]]))
  dagitty::dagitty(paste("dag {", paste(statements, collapse = "; "), "}"))
}

dagitty <- list(
  dag2cpdag = function(dag) {
    edges <- dagitty::edges(dagitty::equivalenceClass(as_dagitty(dag)))
    ends <- cbind(as.character(edges$v), as.character(edges$w))
    cpdag <- labelled(0 * dag)
    cpdag[rbind(ends, ends[edges$e == "--", 2:1])] <- 1
    list(cpdag = t(cpdag))
  },
  dsep = function(dag, pairs, given) {
    graph <- as_dagitty(dag)
    each_query(pairs, given, function(a, b, s) dagitty::dseparated(graph, a, b, s))
  }
)

as_bn <- function(dag) bnlearn::`amat<-`(bnlearn::empty.graph(labels_for(dag)), value = labelled(dag))

bnlearn <- list(
  dag2cpdag = function(dag) list(cpdag = t(bnlearn::amat(bnlearn::cpdag(as_bn(dag))))),
  dsep = function(dag, pairs, given) {
    graph <- as_bn(dag)
    each_query(pairs, given, function(a, b, s) bnlearn::dsep(graph, a, b, s))
  }
)

fastICA <- list(fastICA = function(x, seed) {
  fit <- with_seed(seed, fastICA::fastICA(x, ncol(x), tol = 1e-10, maxit = 1000))
  list(unmixing = fit$K %*% fit$W)
})

as_graph <- function(dag) methods::as(labelled(dag), "graphNEL")

search_by_tests <- function(search, x, alpha, rank = FALSE, ...) {
  C <- if (rank) 2 * sin(pi / 6 * stats::cor(x, method = "spearman")) else stats::cor(x)
  fit <- search(list(C = C, n = nrow(x)), pcalg::gaussCItest, alpha, labels = labels_for(x), ...)
  unclass(methods::as(fit, "amat"))
}

pcalg <- list(
  dag2cpdag = function(dag) list(cpdag = t(methods::as(pcalg::dag2cpdag(as_graph(dag)), "matrix"))),
  dsep = function(dag, pairs, given) {
    graph <- as_graph(dag)
    # It warns whenever the moral graph falls apart, which is just what separation means.
    suppressWarnings(each_query(pairs, given, function(a, b, s) pcalg::dsep(a, b, s, graph)))
  },
  pc = function(x, alpha, rank, majority, compiled) {
    list(cpdag = search_by_tests(
      pcalg::pc, x, alpha, rank, maj.rule = majority, solve.confl = majority,
      skel.method = if (compiled) "stable.fast" else "stable"
    ))
  },
  ges = function(x, turning) {
    score <- methods::new(methods::getClass("GaussL0penObsScore", where = asNamespace("pcalg")),
                          x, intercept = TRUE)
    phase <- c("forward", "backward", if (turning) "turning")
    fit <- pcalg::ges(score, phase = phase, iterate = turning)
    list(cpdag = t(1 * methods::as(fit$essgraph, "matrix")))
  },
  fci = function(x, alpha) list(pag = search_by_tests(pcalg::fci, x, alpha)),
  rfci = function(x, alpha) list(pag = search_by_tests(pcalg::rfci, x, alpha)),
  lingam = function(x, seed) list(weights = with_seed(seed, pcalg::lingam(x))$Bpruned)
)

causalXtreme <- list(
  causal_tail_matrix = function(x, k, both) {
    list(coefficients = causalXtreme::causal_tail_matrix(x, k, both))
  },
  ease = function(x, k, both) list(order = causalXtreme::ease(x, k, both)),
  psi_matrix = function(weights, tail_index) {
    list(coefficients = causalXtreme:::psi_matrix(weights, tail_index))
  },
  direct_lingam_search = function(x) list(order = c(causalXtreme::direct_lingam_search(x)))
)

highDLingam <- list(
  tau = function(x, pair, given, degree) {
    x <- centred(x)
    each <- highDLingam::calcTauMultiC(
      pair[1] - 1, pair[2] - 1, degree, matrix(given - 1, 1), matrix(0, 1, 0), x, crossprod(x)
    )
    list(tau = each[pair[2]])
  },
  findGraphMulti = function(x, max_parents, degree, cutoff, centre) {
    # The package uses foreach without importing it.
    search <- highDLingam::findGraphMulti
    imports <- list(foreach = foreach::foreach, `%dopar%` = foreach::`%do%`)
    environment(search) <- list2env(imports, parent = environment(search))
    fit <- search(centred(x, centre), max_parents, degree, cutOffScaling = cutoff, verbose = FALSE)
    list(order = fit$topOrder)
  }
)

ngBap <- list(bang = function(x, degree, alpha, centre) {
  fit <- ngBap::bang(centred(x, centre), K = degree, level = alpha, verbose = FALSE)
  list(weights = fit$directEffect, correlations = stats::cov2cor(fit$omega) * (fit$bEdge != 0))
})

# The entry that session.py calls. It hands conditions back as values, so that R prints nothing.
function(package, name, arguments) {
  said <- character()
  note <- function(w) {
    said <<- union(said, conditionMessage(w))
    invokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    withCallingHandlers(
      list(value = suppressMessages(do.call(get(package)[[name]], arguments))),
      warning = note
    ),
    error = function(e) list(error = conditionMessage(e))
  )
  c(outcome, list(warnings = said))
}
